/* What a kernel does in one instruction, with an equal for the host, where threads take turns. */
#pragma once

#include <stdalign.h>

#include "image/portable.h"

/* PORTABLE, for a long function whose copies would crowd the instruction cache. */
#ifdef __CUDACC__
#define PORTABLE_OUT_OF_LINE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define PORTABLE_OUT_OF_LINE static inline
#endif

PORTABLE void or_in_place(uint32_t *word, uint32_t bits)
{
#ifdef __CUDA_ARCH__
    atomicOr(word, bits);
#else
    *word |= bits;
#endif
}

/* Unlike `+=`, this does not wait for the old value to come from memory. */
PORTABLE void add_in_place(uint32_t *word, uint32_t amount)
{
#ifdef __CUDA_ARCH__
    atomicAdd(word, amount);
#else
    *word += amount;
#endif
}

/* Returns the old value. */
PORTABLE uint32_t fetch_and_add(uint32_t *word, uint32_t amount)
{
#ifdef __CUDA_ARCH__
    return atomicAdd(word, amount);
#else
    *word += amount;
    return *word - amount;
#endif
}

PORTABLE void lower_to(uint32_t *word, uint32_t value)
{
#ifdef __CUDA_ARCH__
    atomicMin(word, value);
#else
    *word = value < *word ? value : *word;
#endif
}

PORTABLE void raise_to(uint32_t *word, uint32_t value)
{
#ifdef __CUDA_ARCH__
    atomicMax(word, value);
#else
    *word = value > *word ? value : *word;
#endif
}

/* The lowest `count` bits, from 1 to 16, in the opposite order. */
PORTABLE uint32_t reverse_bits(uint32_t bits, int count)
{
#ifdef __CUDA_ARCH__
    return __brev(bits) >> (32 - count);
#else
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
    return (uint32_t)__builtin_bswap16((uint16_t)bits) >> (16 - count);
#endif
}

/* `bits` must not be 0. */
PORTABLE int lowest_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

PORTABLE int lowest_of_64(uint64_t bits)
{
    return (uint32_t)bits ? lowest_bit((uint32_t)bits) : 32 + lowest_bit((uint32_t)(bits >> 32));
}

PORTABLE int count_bits(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

PORTABLE int bit_length(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return 32 - __clz((int)value);
#else
    return value ? 32 - __builtin_clz(value) : 0;
#endif
}

/* The 32 bits that start `shift % 32` bits into `high`. */
PORTABLE uint32_t funnel(uint32_t high, uint32_t low, uint32_t shift)
{
#ifdef __CUDA_ARCH__
    return __funnelshift_l(low, high, shift);
#else
    return (uint32_t)((((uint64_t)high << 32 | low) << (shift % 32)) >> 32);
#endif
}

/* The 32 bits that start `shift % 32` bits above the lowest of `low`. */
PORTABLE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift)
{
#ifdef __CUDA_ARCH__
    return __funnelshift_r(low, high, shift);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> (shift % 32));
#endif
}

/* Each of the selector's four low digits names one of the eight bytes. */
PORTABLE uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
#ifdef __CUDA_ARCH__
    return __byte_perm(low, high, selector);
#else
    uint32_t picked = 0;
    for (int i = 0; i < 4; i++) {
        const uint32_t which = selector >> 4 * i & 7;
        picked |= ((which < 4 ? low : high) >> which % 4 * 8 & 0xFF) << 8 * i;
    }
    return picked;
#endif
}

/* Adds the products of four unsigned bytes to `sum`. */
PORTABLE int dot_bytes(uint32_t a, uint32_t b, int sum)
{
#ifdef __CUDA_ARCH__
    return (int)__dp4a(a, b, (uint32_t)sum);
#else
    for (int i = 0; i < 32; i += 8)
        sum += (int)((a >> i & 0xFF) * (b >> i & 0xFF));
    return sum;
#endif
}

/* Eight values as two words' worth of bytes, each clamped. */
PORTABLE uint64_t pack_eight_clamped(const int *values)
{
    return pack_clamped(values) | (uint64_t)pack_clamped(values + 4) << 32;
}

/* Bit streams live in words whose top bit comes first, on a little-endian machine. */
PORTABLE uint8_t *stream_byte(uint32_t *words, int index)
{
    return (uint8_t *)words + (index ^ 3);
}

struct sixteen_bytes {
    alignas(16) uint32_t words[4];
} __attribute__((may_alias));

/* One thread's share of a copy. Both places and the size are multiples of 16. */
PORTABLE void copy_share(void *to, const void *from, size_t size, int thread, int threads)
{
    for (int i = thread; i < (int)(size / 16); i += threads)
        ((struct sixteen_bytes *)to)[i] = ((const struct sixteen_bytes *)from)[i];
}
