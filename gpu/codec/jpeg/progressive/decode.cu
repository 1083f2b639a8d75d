#include "gpu/codec/block.cuh"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/codec/jpeg/progressive/kernels.h"

#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<progressive_decoding, shared, work>(decoding, blocks, threads, stream);

void launch_first_scan_reader(const struct progressive_decoding *decoding,
                              struct gpu_stream *stream)
{
    FIRST_SCAN_KERNELS(LAUNCH, decoding)
}

void launch_refiner(const struct progressive_decoding *decoding, struct gpu_stream *stream)
{
    REFINING_KERNELS(LAUNCH, decoding)
}
