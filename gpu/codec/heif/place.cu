#include "gpu/codec/block.cuh"
#include "gpu/codec/heif/placing.h"

void launch_placing(const struct placing *placing, struct gpu_stream *stream)
{
    launch_blocks<struct placing, unshared, place_patch>(placing, placing_blocks(placing),
                                                         PLACING_THREADS, stream);
}
