/*
 * rasterd's own decoder and encoder for plain JPEG on the host. They give exactly libjpeg-turbo's
 * pixels and bytes, in about half to two thirds of its time.
 */
#pragma once

#include "codec/jpeg/scan.h"

/* Whether this processor can run the other two, and they are the faster way for such an image. */
bool jpeg_avx2_takes(struct shape shape);

/*
 * Writes `image`, which has the scan's shape at that scale, or one channel for its luma alone.
 * False, with no reason, at any flaw, when memory runs out, and after `deadline` on clock_ms().
 */
bool jpeg_avx2_decode(const struct jpeg_scan *scan, int shrink, struct image image,
                      double deadline);

/* Appends the data of a scan that jpeg_begin_file() has described. `pool` is for scratch memory. */
bool jpeg_avx2_encode(const struct jpeg_scan *scan, struct image image, struct pool *pool,
                      struct buffer *out, struct error *error);
