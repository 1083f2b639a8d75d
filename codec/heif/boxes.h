/* The boxes of ISO/IEC 14496-12, of which HEIC and AVIF files are made. */
#pragma once

#include "codec/binary.h"

enum {
    VERSION_BYTES = 4 /* Most boxes start with a byte of version and three of flags. */
};

struct box {
    char type[5];
    struct bytes content;
};

/* Takes the first box off a row of boxes. False if there is no whole one. */
bool box_next(struct bytes *rest, struct box *box);

/* The content of the first box of that type in a row of boxes, or nothing. */
struct bytes box_find(struct bytes boxes, const char *type);

/* Takes a big-endian number of up to 8 bytes off `rest`. Missing bytes are zero. */
uint64_t box_take(struct bytes *rest, size_t size);

/* Takes a box's version and flags off `rest`, and returns the version. */
int box_take_version(struct bytes *rest);
