/* Prefix sums within a thread block, and results that blocks hand on within one launch. */
#pragma once

#include <cub/block/block_scan.cuh>
#include <stdint.h>

/* Blocks number themselves as they start, so one that waits can only wait for one that runs. */
static __device__ int take_number(uint32_t *next)
{
    __shared__ int number;
    if (threadIdx.x == 0)
        number = (int)atomicAdd(next, 1);
    __syncthreads();
    return number;
}

/* The message and its flag share a word, so no fence is needed. The message has 63 bits. */
static const uint64_t published = 1ULL << 63;

static __device__ void publish(uint64_t *word, uint64_t message)
{
    *(volatile uint64_t *)word = message | published;
}

static __device__ uint64_t await(const uint64_t *word)
{
    uint64_t message;
    while (!(message = *(const volatile uint64_t *)word))
        __nanosleep(40);
    return message & ~published;
}

/* The sum of the counts of the threads before this one. All threads of the block call it. */
template <int threads, typename Count> static __device__ Count sum_before(Count count, Count *total)
{
    typedef cub::BlockScan<Count, threads, cub::BLOCK_SCAN_WARP_SCANS> scan;
    __shared__ typename scan::TempStorage storage;
    Count before;
    scan(storage).ExclusiveSum(count, before, *total);
    __syncthreads();
    return before;
}
