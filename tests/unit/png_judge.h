/* Runs the PNG kernels on the host, and compares what they make with zlib and libpng. */
#pragma once

#include <glib.h>

#include "codec/png/header.h"

/* What goes into a file beside its stream. */
struct png_recipe {
    int width, height;
    enum png_color_type color_type;
    bool transparent;     /* It has a tRNS chunk. */
    size_t chunk_size;    /* Of the IDAT chunks. */
    uint32_t most_effort; /* For the decoder, or 0 for its usual limit. */
};

enum png_finding {
    PNG_DECLINED,
    PNG_EXACT,
    PNG_WRONG /* Accepted, though zlib or libpng refuses it, or with other pixels. */
};

size_t recipe_row_bytes(const struct png_recipe *recipe);

/*
 * Gives a zlib stream the checksum of whatever it inflates to, so that only its codes can be wrong.
 */
void mend_checksum(uint8_t *stream, size_t size);

enum png_finding judge_png_stream(const struct png_recipe *recipe, struct bytes stream);

/* The size of the encoder's zlib stream, or 0 unless libpng reads the image back from it. */
size_t judge_png_encoder(struct image image);
