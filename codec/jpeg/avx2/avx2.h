/*
 * rasterd's own decoder and encoder for plain JPEG on the host. They give exactly libjpeg-turbo's
 * pixels and bytes, in about half to two thirds of its time.
 */
#pragma once

#include "codec/jpeg/scan.h"
#include "image/vector_level.h"

/* Whether this processor can run the decoder and the encoder below. */
static inline bool jpeg_avx2_available(void)
{
    return vector_level() >= VECTORS_AVX2;
}

/*
 * Writes `image`, which has the scan's shape at that scale, or one channel for its luma alone.
 * False, with no reason, at any flaw, when memory runs out, and after the deadline.
 */
bool jpeg_avx2_decode(const struct jpeg_scan *scan, int shrink, struct image image,
                      const struct deadline *deadline);

/* Appends the data of a scan that jpeg_begin_file() has described. */
bool jpeg_avx2_encode(const struct jpeg_scan *scan, const struct encoding *encoding);
