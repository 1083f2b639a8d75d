#include "gpu/codec/block.cuh"
#include "gpu/codec/png/decode/kernels.h"
#include "gpu/codec/png/launch.h"

cudaError_t launch_png_decoder(const struct png_decoding *decoding, cudaStream_t stream)
{
    const cudaError_t status =
        cudaMemsetAsync(decoding->progress, 0, decoding->zeroed_size, stream);
    if (status != cudaSuccess)
        return status;
#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<png_decoding, shared, work>(decoding, blocks, threads, stream);
    PNG_DECODER_KERNELS(LAUNCH, decoding)
    return cudaGetLastError();
}
