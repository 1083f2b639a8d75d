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

cudaError_t launch_decoder(const struct decoding *decoding, cudaStream_t stream);
cudaError_t launch_encoder(const struct encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
