/* The JPEG kernels' launchers. */
#pragma once

#include <cuda_runtime_api.h>

struct jpeg_decoding;
struct jpeg_encoding;

#ifdef __cplusplus
extern "C" {
#endif

/* Once, before any launch. */
cudaError_t prepare_decoder(void);

/* From entropy-coded data to coefficients, and from those to pixels. */
cudaError_t launch_tile_reader(const struct jpeg_decoding *decoding, cudaStream_t stream);
cudaError_t launch_reconstruction(const struct jpeg_decoding *decoding, cudaStream_t stream);

cudaError_t launch_encoder(const struct jpeg_encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
