/* The container of HEIC and AVIF (ISO/IEC 14496-12), for the little that their libraries hide. */
#pragma once

#include "codec/binary.h"

struct box {
    char type[5];
    struct bytes content;
};

/* The content of the first box of that type in a row of boxes, or nothing. */
struct bytes box_find(struct bytes boxes, const char *type);

/* Takes a big-endian number of up to 8 bytes off `rest`. Missing bytes are zero. */
uint64_t box_take(struct bytes *rest, size_t size);

/* Something that a file holds: a coded picture, a grid of them, a block of metadata. */
struct item {
    struct bytes data; /* Nothing unless it lies in the file in one piece. */
    int property_count;
    struct box properties[16];
};

uint32_t item_primary(struct bytes file);

/* False if there is no such item, or it has too many properties. */
bool item_read(struct bytes file, uint32_t id, struct item *item);

/* The content of an item's first property of that type that starts with `prefix`, or nothing. */
struct bytes item_property(const struct item *item, const char *type, struct bytes prefix);

/* The id of one of the images that an item is made of, or 0. */
uint32_t item_part(struct bytes file, uint32_t id, uint32_t index);

/* How often the first track plays; 0 is for ever. */
uint64_t track_plays(struct bytes file);
