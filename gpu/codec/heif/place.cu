#include "gpu/codec/block.cuh"
#include "gpu/codec/heif/placing.h"

cudaError_t launch_placing(const struct placing *placing, cudaStream_t stream)
{
    launch_blocks<struct placing, unshared, place_patch>(placing, placing_blocks(placing),
                                                         PLACING_THREADS, stream);
    return cudaGetLastError();
}
