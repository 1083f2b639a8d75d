/* The npy kernel's launcher. */
#pragma once

#include "gpu/stream.h"

#include "gpu/codec/npy/chunks.h"

#ifdef __cplusplus
extern "C" {
#endif

void launch_npy_encoder(const struct npy_encoding *encoding, struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
