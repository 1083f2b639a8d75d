/* The items of a `meta` box (ISO/IEC 23008-12): pictures, recipes that combine them, metadata. */
#pragma once

#include "codec/heif/boxes.h"
#include "codec/reader.h"

/* The boxes that describe one item or track, in their stated order. */
struct properties {
    struct bytes rest;       /* An item's indices into `table`, or a track's row of boxes. */
    size_t index_size;       /* 0 for a row of boxes. */
    const struct box *table; /* Indices count from 1. */
};

struct item {
    uint32_t id;
    char type[5];
    bool is_exif, is_xmp, is_compressed, is_protected;
    bool is_predicted;     /* It cannot be decoded without another. */
    bool is_premultiplied; /* By its alpha. */
    struct bytes location; /* Its entry in `iloc`, until item_load() has used it. */
    struct bytes data;     /* Set by item_load(). */
    struct properties properties;
    struct bytes inputs; /* The ids of the images that it is derived from. */
    struct item *alpha, *exif, *xmp;
};

/* The widths of the fields of an entry in `iloc`, in bytes. */
struct location_sizes {
    size_t method, base, index, offset, length;
};

struct items {
    const struct reading *reading;
    struct bytes boxes; /* Of `meta`. */
    struct item *list;  /* Sorted by id. */
    size_t count;
    struct item *primary; /* Or NULL. */
    struct bytes idat, data_references;
    struct location_sizes sizes;
    size_t input_id_size;
    size_t joined_bytes; /* Copied so far for items that are stored in pieces. */
};

/* Reads the content of a `meta` box, which may be nothing, into the reading's pool. */
bool items_read(const struct reading *reading, struct bytes meta, struct items *items);

/* Finds an item's data. That is left empty, and is no error yet, if the file ends before it. */
bool item_load(struct items *items, struct item *item);

size_t item_input_count(const struct items *items, const struct item *item);
/* NULL if the file lacks it. */
struct item *item_input(const struct items *items, const struct item *item, size_t index);

/* Takes the first property off the list. False at its end. */
bool property_next(struct properties *properties, struct box *box);
/* What follows `prefix` in the first property of that type that starts with it, or nothing. */
struct bytes property_find(struct properties properties, const char *type, struct bytes prefix);
/* The type of an essential property that we do not know, or NULL. */
const char *property_unknown(struct properties properties);

/* Whether the content of an `auxC` or `auxi` box announces alpha, and not depth or a gain map. */
bool announces_alpha(struct bytes auxiliary_type);
