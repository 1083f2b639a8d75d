/* GIF's compression. giflib undoes it a pixel at a time; this copies whole strings. */
#pragma once

#include "image/buffer.h"

enum {
    LZW_MARGIN = 256
};

/*
 * Returns how many of `size` bytes came before the data ended or went wrong.
 * `out` has LZW_MARGIN spare bytes on either side, and `root_bits` is at most 8.
 */
size_t lzw_decode(struct bytes data, int root_bits, uint8_t *out, size_t size);
