/* Reduces one image to a palette. */
#pragma once

#include "codec/palette/palette.h"
#include "image/error.h"

/* What palette_reduce() allocates. */
size_t palette_reduce_bytes(int width);

/*
 * Writes an index for each pixel, with no gaps between rows. An image with at most `limit` colours
 * keeps them exactly; any other is dithered. `alpha` is not ALPHA_EXACT.
 */
bool palette_reduce(struct image image, enum alpha_use alpha, int limit, struct palette *palette,
                    uint8_t *indices, struct error *error);
