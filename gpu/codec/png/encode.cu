#include "gpu/codec/block.cuh"
#include "gpu/codec/png/encode/kernels.h"
#include "gpu/codec/png/launch.h"

cudaError_t launch_png_encoder(const struct png_encoding *encoding, cudaStream_t stream)
{
    const cudaError_t status = cudaMemsetAsync(encoding->totals, 0, encoding->zeroed_size, stream);
    if (status != cudaSuccess)
        return status;
#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<png_encoding, shared, work>(encoding, blocks, threads, stream);
    PNG_ENCODER_KERNELS(LAUNCH, encoding)
    return cudaGetLastError();
}
