/*
 * Deflate (RFC 1951) whose only matches are runs of one byte, like zlib's Z_RLE. An edge map or a
 * filtered photo has little else to find, and there this is several times faster than libdeflate.
 */
#pragma once

#include "image/buffer.h"

/* Returns a zlib stream from malloc(), or NULL. `plain` is not empty. */
uint8_t *run_deflate(struct bytes plain, size_t *size);
