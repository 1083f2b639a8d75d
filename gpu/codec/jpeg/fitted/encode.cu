#include "gpu/codec/block.cuh"
#include "gpu/codec/jpeg/fitted/kernels.h"
#include "gpu/codec/jpeg/fitted/quantize.h"
#include "gpu/codec/jpeg/launch.h"

cudaError_t launch_transforming(const struct transforming *job, cudaStream_t stream)
{
    launch_blocks<transforming, strip, transform_strip, STRIP_BLOCKS>(job, job->strips.strips,
                                                                      STRIP_BLOCKS, stream);
    return cudaGetLastError();
}

cudaError_t launch_adapting(const struct adapting *job, cudaStream_t stream)
{
    launch_blocks<adapting, adapted_strip, adapt_strip, STRIP_BLOCKS>(job, adapted_strips(job),
                                                                      STRIP_BLOCKS, stream);
    return cudaGetLastError();
}

#define LAUNCH(work, shared, blocks, threads)                                                      \
    launch_blocks<fitted_encoding, shared, work>(encoding, blocks, threads, stream);

cudaError_t launch_scan_counter(const struct fitted_encoding *encoding, cudaStream_t stream)
{
    FITTED_COUNTING_KERNELS(LAUNCH, encoding)
    return cudaGetLastError();
}

cudaError_t launch_scan_writer(const struct fitted_encoding *encoding, cudaStream_t stream)
{
    FITTED_WRITING_KERNELS(LAUNCH, encoding)
    return cudaGetLastError();
}
