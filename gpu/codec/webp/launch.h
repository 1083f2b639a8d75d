/* The WebP kernels' launcher. */
#pragma once

#include <cuda_runtime_api.h>

struct webp_encoding;

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t launch_webp_encoder(const struct webp_encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
