/* The PNG kernels' launchers. */
#pragma once

#include "gpu/stream.h"

struct png_decoding;
struct png_encoding;

#ifdef __cplusplus
extern "C" {
#endif

void launch_png_decoder(const struct png_decoding *decoding, struct gpu_stream *stream);
void launch_png_encoder(const struct png_encoding *encoding, struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
