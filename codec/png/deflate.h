/* Filters and compresses a PNG's rows in the way that suits the picture. */
#pragma once

#include "codec/codec.h"

/* A zlib stream by libdeflate, from malloc(), or NULL. */
uint8_t *deflate_with_matches(struct bytes plain, int level, size_t *size);

/*
 * `rows` is the unfiltered data of an image of `shape`, and is overwritten. Returns a zlib stream
 * from malloc(), or NULL.
 */
uint8_t *png_deflate(uint8_t *rows, struct shape shape, enum effort effort, size_t *size);

/* The same for rows of indices or packed grays. `shape` counts their bytes as pixels. */
uint8_t *png_deflate_indices(uint8_t *rows, struct shape shape,
                             const struct encode_options *options, size_t *size);
