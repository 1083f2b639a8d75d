/* Makes a kernel of work that is written with gpu/codec/block.h. */
#pragma once

#include "gpu/codec/block.h"
#include "gpu/kernels/launch.cuh"

/* Such work mostly waits, so it gets few enough registers that 1,536 threads fit where they can. */
#if __CUDA_ARCH__ >= 800
#define LARGEST_BLOCKS_AT_ONCE 2
#else
#define LARGEST_BLOCKS_AT_ONCE 1
#endif

/* Work that needs many registers names its fewer threads, and gets them. */
template <typename Job, typename Shared, void work(Shared *, const Job *, int), int most_threads>
KERNEL(most_threads, LARGEST_BLOCKS_AT_ONCE)
run_blocks(CONSTANT Job job)
{
    __shared__ Shared shared;
    follow_previous_kernel();
    work(&shared, &job, (int)blockIdx.x);
}

template <typename Job, typename Shared, void work(Shared *, const Job *, int),
          int most_threads = MAX_BLOCK_THREADS>
static void launch_blocks(const Job *job, int blocks, int threads, struct gpu_stream *stream)
{
    if (blocks > 0)
        launch(run_blocks<Job, Shared, work, most_threads>,
               {dim3(blocks), dim3(threads), 0, stream}, *job);
}
