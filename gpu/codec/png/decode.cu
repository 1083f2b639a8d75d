#include "gpu/codec/block.cuh"
#include "gpu/codec/png/decode/kernels.h"
#include "gpu/codec/png/launch.h"

void launch_png_decoder(const struct png_decoding *decoding, struct gpu_stream *stream)
{
    gpu_stream_clear(stream, decoding->progress, decoding->zeroed_size);
#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<png_decoding, shared, work>(decoding, blocks, threads, stream);
    PNG_DECODER_KERNELS(LAUNCH, decoding)
}
