/* Reduces an image to at most 256 colours. giflib no longer does, and libimagequant is GPL. */
#pragma once

#include "image/image.h"
#include "image/pool.h"

enum {
    PALETTE_WORKING_BYTES = 1 << 20 /* What palette_reduce() allocates, beside 12 bytes a column. */
};

struct palette {
    int count;
    int transparent; /* The index of pixels whose alpha is below half, or -1. */
    uint8_t colors[256][3];
};

/*
 * Writes an index for each pixel, with no gaps between rows. An image with few enough colours keeps
 * them exactly; any other is dithered.
 */
bool palette_reduce(struct image image, struct palette *palette, uint8_t *indices,
                    struct error *error);
