/* What a PNG's chunks say about its pixels. */
#pragma once

#include "codec/reader.h"

enum png_color_type {
    PNG_GRAY = 0,
    PNG_RGB = 2,
    PNG_PALETTE = 3,
    PNG_GRAY_ALPHA = 4,
    PNG_RGBA = 6
};

/* For pixels that are stored as they are, without a palette. */
static inline enum png_color_type png_color_type_of(int channels)
{
    static const enum png_color_type types[] = {PNG_GRAY, PNG_GRAY_ALPHA, PNG_RGB, PNG_RGBA};
    return types[channels - 1];
}

struct png_layout {
    uint32_t width, height;
    int depth;
    enum png_color_type color_type;
    int samples; /* In a stored pixel. */
    bool interlaced;
};

/* Of a file whose header has been read. */
struct png_layout png_layout_of(struct bytes file);

/* For any PNG. Both the daemon and the helper use it. */
bool png_read_header(const struct reading *reading, struct header *header);
