/* The compression of GIF and TIFF. Their libraries undo it by bytes; this copies strings. */
#pragma once

#include "image/buffer.h"

enum {
    LZW_MARGIN = 256
};

/*
 * Both return how many of `size` bytes came before the data ended or went wrong.
 * `out` has LZW_MARGIN spare bytes on either side, and `root_bits` is at most 8.
 */
size_t lzw_decode_gif(struct bytes data, int root_bits, uint8_t *out, size_t size);
size_t lzw_decode_tiff(struct bytes data, uint8_t *out, size_t size);
