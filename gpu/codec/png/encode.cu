#include "gpu/codec/block.cuh"
#include "gpu/codec/png/encode/kernels.h"
#include "gpu/codec/png/launch.h"

void launch_png_encoder(const struct png_encoding *encoding, struct gpu_stream *stream)
{
    gpu_stream_clear(stream, encoding->totals, encoding->zeroed_size);
#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<png_encoding, shared, work>(encoding, blocks, threads, stream);
    PNG_ENCODER_KERNELS(LAUNCH, encoding)
}
