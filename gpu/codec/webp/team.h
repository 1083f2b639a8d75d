/*
 * Adds steps for warps, and for the lanes of one warp, to those of gpu/codec/block.h. A block of
 * threads is called a team here, since VP8 has blocks of its own.
 */
#pragma once

#include <string.h>

#include "gpu/codec/block.h"

enum {
    LANES = 32,
    TEAM_WARPS = 4,
    TEAM = TEAM_WARPS * LANES, /* The threads of a team. */
    LONGEST_SLEEP_NS = 1000,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that get declared. */
#ifdef __CUDA_ARCH__
#define ONCE(name, value, barrier) for (int name = (int)(value), once = 1; once; once = 0, barrier)
#define EACH_LANE(lane)            ONCE(lane, threadIdx.x % LANES, __syncwarp())
#define EACH_WARP(warp)            ONCE(warp, threadIdx.x / LANES, __syncthreads())
#else
#define EACH_LANE(lane) EACH_THREAD (lane, LANES)
#define EACH_WARP(warp) EACH_THREAD (warp, TEAM_WARPS)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

PORTABLE int bits_of_float(float value)
{
    int bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE float float_of_bits(int bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A word for another warp of the same launch. It shares a cell with its flag, so needs no fence. */
PORTABLE void post_word(uint64_t *cell, uint32_t word)
{
    *(volatile uint64_t *)cell = word | 1ULL << 32;
}

PORTABLE uint32_t await_word(const uint64_t *cell)
{
    /* Long waits, as before a warp's first row, ask less often. */
    uint64_t content;
    for (int ns = 100; !(content = *(const volatile uint64_t *)cell);
         ns = min_int(ns + ns / 4, LONGEST_SLEEP_NS)) {
#ifdef __CUDA_ARCH__
        __nanosleep(ns);
#else
        __builtin_trap(); /* On the host, the rows run in order. */
#endif
    }
    return (uint32_t)content;
}

/* Goes before a long loop, which would outgrow the instruction cache if it were unrolled. */
#ifdef __CUDA_ARCH__
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

typedef uint32_t __attribute__((may_alias)) word_of_bytes;
