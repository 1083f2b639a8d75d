#include "gpu/codec/block.cuh"
#include "gpu/codec/jpeg/fitted/kernels.h"
#include "gpu/codec/jpeg/fitted/quantize.h"
#include "gpu/codec/jpeg/launch.h"

void launch_transforming(const struct transforming *job, struct gpu_stream *stream)
{
    launch_blocks<transforming, strip, transform_strip, STRIP_BLOCKS>(job, job->strips.strips,
                                                                      STRIP_BLOCKS, stream);
}

void launch_adapting(const struct adapting *job, struct gpu_stream *stream)
{
    launch_blocks<adapting, adapted_strip, adapt_strip, STRIP_BLOCKS>(job, adapted_strips(job),
                                                                      STRIP_BLOCKS, stream);
}

#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<fitted_encoding, shared, work>(encoding, blocks, threads, stream);

void launch_scan_counter(const struct fitted_encoding *encoding, struct gpu_stream *stream)
{
    FITTED_COUNTING_KERNELS(LAUNCH, encoding)
}

void launch_scan_writer(const struct fitted_encoding *encoding, struct gpu_stream *stream)
{
    FITTED_WRITING_KERNELS(LAUNCH, encoding)
}
