/* The PNG kernels' launchers. */
#pragma once

#include <cuda_runtime_api.h>

struct png_decoding;
struct png_encoding;

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t launch_png_decoder(const struct png_decoding *decoding, cudaStream_t stream);
cudaError_t launch_png_encoder(const struct png_encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
