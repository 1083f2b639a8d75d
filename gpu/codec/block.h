/*
 * Lets the work of a whole thread block be written once, in plain C, for a kernel and for the host.
 *
 * Such code is a series of steps with barriers between them. On the host, the threads take turns at
 * each step. Code outside a step runs in every thread of a kernel, so it must write no memory, and
 * read only what is the same for all. A step must not be left by `break` or `return`.
 */
#pragma once

#include "gpu/intrinsics.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that get declared. */
#ifdef __CUDA_ARCH__
#define EACH_THREAD(thread, threads)                                                               \
    for (int thread = (__syncthreads(), (int)threadIdx.x), turn = 0; turn < 1;                     \
         turn++, __syncthreads())
#define FIRST_THREAD                                                                               \
    EACH_THREAD (leader, 1)                                                                        \
        if (leader == 0)
/* An array of this length, indexed with OWN(), is what each thread keeps from step to step. */
#define KEPT(threads) 1
#define OWN(thread)   0
#else
/* The odd threads go down and then the even ones up, so that no step can rely on an order. */
PORTABLE int thread_in_turn(int turn, int threads)
{
    return turn < threads / 2 ? 2 * (threads / 2 - turn) - 1 : 2 * (turn - threads / 2);
}
#define EACH_THREAD(thread, threads)                                                               \
    for (int thread##_turn = 0, thread = thread_in_turn(0, threads); thread##_turn < (threads);    \
         thread = thread_in_turn(++thread##_turn, threads))
#define FIRST_THREAD
#define KEPT(threads) (threads)
#define OWN(thread)   (thread)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

enum {
    MAX_BLOCK_THREADS = 768,
    MAX_SUMMED_VALUES = 512,
    SUM_GROUP = 16
};

/* The shared memory of work that needs none. */
struct unshared {
    char unused;
};

struct prefix_sums {
    uint32_t values[MAX_SUMMED_VALUES];
    uint32_t groups[MAX_SUMMED_VALUES / SUM_GROUP];
    uint32_t total;
};

/* Whether any thread's flag is set, where `flags` has KEPT(threads) of them. It is a barrier. */
PORTABLE bool any_thread(const bool *flags, int threads)
{
#ifdef __CUDA_ARCH__
    return __syncthreads_or(*flags);
#else
    bool any = false;
    for (int i = 0; i < threads; i++)
        any |= flags[i];
    return any;
#endif
}

/* Replaces each thread's value with the sum of those before it. */
PORTABLE void sum_prefixes(struct prefix_sums *sums, int threads)
{
    EACH_THREAD (thread, threads) {
        if (thread >= threads / SUM_GROUP)
            continue;
        uint32_t sum = 0;
        for (int i = thread * SUM_GROUP; i < (thread + 1) * SUM_GROUP; i++) {
            const uint32_t value = sums->values[i];
            sums->values[i] = sum;
            sum += value;
        }
        sums->groups[thread] = sum;
    }
    EACH_THREAD (thread, threads) {
        uint32_t sum = 0;
        for (int i = 0; i < thread / SUM_GROUP; i++)
            sum += sums->groups[i];
        sums->values[thread] += sum;
        if (thread == threads - 1)
            sums->total = sum + sums->groups[thread / SUM_GROUP];
    }
}
