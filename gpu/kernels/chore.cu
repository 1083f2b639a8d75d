#include "gpu/chore.h"

#include "gpu/kernels/launch.cuh"

enum {
    CHORE_THREADS = 256
};

KERNEL(CHORE_THREADS)
do_chore(CONSTANT struct chore chore)
{
    follow_previous_kernel();
    const size_t share = (size_t)blockIdx.x * CHORE_THREADS + threadIdx.x;
    if (share == 0 && chore.time) {
        uint64_t ns;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
        *chore.time = ns;
    }
    if (share < chore_shares(&chore))
        do_chore_share(&chore, share);
}

void launch_chore(const struct chore *chore, struct gpu_stream *stream)
{
    const dim3 grid((unsigned)(chore_shares(chore) / CHORE_THREADS + 1));
    launch(do_chore, {grid, dim3(CHORE_THREADS), 0, stream}, *chore);
}

struct largest_arguments {
    uint8_t bytes[MAX_ARGUMENT_BYTES];
};

KERNEL(1)
idle(CONSTANT struct largest_arguments)
{
    follow_previous_kernel();
}

void launch_idler(struct gpu_stream *stream)
{
    launch(idle, {dim3(1), dim3(1), 0, stream}, largest_arguments{});
}
