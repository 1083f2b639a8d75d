/* The JPEG kernels' launchers. */
#pragma once

#include <cuda_runtime_api.h>

struct decoding;
struct encoding;

#ifdef __cplusplus
extern "C" {
#endif

/* Once, before any launch. */
cudaError_t prepare_decoder(void);

/* From entropy-coded data to coefficients, and from those to pixels. */
cudaError_t launch_tile_reader(const struct decoding *decoding, cudaStream_t stream);
cudaError_t launch_reconstruction(const struct decoding *decoding, cudaStream_t stream);

cudaError_t launch_encoder(const struct encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
