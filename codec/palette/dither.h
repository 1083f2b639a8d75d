/* Gives pixels the nearest colours of a palette, and spreads the error to their neighbours. */
#pragma once

#include "codec/palette/choose.h"
#include "image/pool.h"

struct ditherer;

/* For rows of up to `width` pixels. NULL on failure. */
struct ditherer *ditherer_new(int width, struct pool *pool, struct error *error);
size_t ditherer_bytes(int width);

/* Starts an image. The palette must last as long as it is used. */
void ditherer_begin(struct ditherer *ditherer, const struct palette *palette);

/* The mean squared distance from some of the samples to their nearest colours. */
double ditherer_error(struct ditherer *ditherer, const struct sampler *sampler);

/*
 * Takes the image's next row. Where `wanted` is not NULL, only pixels that it marks get an index.
 */
void dither_row(struct ditherer *ditherer, const union color *colors, const uint8_t *wanted,
                int width, uint8_t *indices);
