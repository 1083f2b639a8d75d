/* The WebP kernels' launcher. */
#pragma once

#include "gpu/stream.h"

struct webp_encoding;

#ifdef __cplusplus
extern "C" {
#endif

void launch_webp_encoder(const struct webp_encoding *encoding, struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
