/* Filters and compresses a PNG's rows in the way that suits the picture. */
#pragma once

#include "image/image.h"

/*
 * `rows` is the unfiltered data of an image of `shape`, and is overwritten.
 * Returns a zlib stream from malloc(), or NULL.
 */
uint8_t *png_deflate(uint8_t *rows, struct shape shape, size_t *size);
