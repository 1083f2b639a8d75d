/* The npy kernel's launcher. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/codec/npy/chunks.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t launch_npy_encoder(const struct npy_encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
