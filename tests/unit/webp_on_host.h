/* Runs the WebP kernels' threads one after another. */
#pragma once

#include "gpu/codec/webp/encoding.h"

/*
 * `planes` may be NULL. Otherwise these three gray images, which hold whole macroblocks, get the Y,
 * U and V that the encoder expects a decoder to have before its loop filter.
 */
void host_encode_webp(const struct webp_encoding *encoding, const struct image *planes);
