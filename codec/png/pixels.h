/* Decodes the default image of a PNG file whose IHDR is sound. */
#pragma once

#include "codec/reader.h"

enum png_color_type {
    PNG_GRAY = 0,
    PNG_RGB = 2,
    PNG_PALETTE = 3,
    PNG_GRAY_ALPHA = 4,
    PNG_RGBA = 6
};

struct png_layout {
    uint32_t width, height;
    int depth;
    enum png_color_type color_type;
    int samples; /* In a stored pixel. */
    bool interlaced;
};

struct png_layout png_layout_of(struct bytes file);

/* Any kind of PNG. `image` has the layout of page_storage() for `page`. */
bool png_decode_any(const struct reading *reading, struct page page, struct image image);

bool png_is_common(struct png_layout layout, struct page page);

/*
 * The common kinds, several times faster. False, with no error set, for any other kind and for any
 * fault in the file: libpng has the last word on those.
 */
bool png_decode_common(struct bytes file, struct page page, struct image image);
