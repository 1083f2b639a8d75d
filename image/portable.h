/* Lets one header serve both the C compiler and nvcc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a function that runs on the host and in kernels alike. */
#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ __forceinline__
#else
#define PORTABLE static inline __attribute__((always_inline))
#endif

/* Goes before a short loop whose arrays must stay in a kernel's registers. */
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

/*
 * Compiles a function, with all that it calls inlined, for each generation of x86-64; the loader
 * picks one. That happens before ThreadSanitizer is ready, so its builds go without.
 */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define VECTORIZED                                                                                 \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define VECTORIZED __attribute__((flatten))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

PORTABLE int min_int(int a, int b)
{
    return a < b ? a : b;
}

PORTABLE int max_int(int a, int b)
{
    return a > b ? a : b;
}

PORTABLE int clamp_int(int value, int low, int high)
{
    return min_int(max_int(value, low), high);
}

PORTABLE uint8_t clamp_byte(int value)
{
    return (uint8_t)clamp_int(value, 0, 255);
}

/* Four values as a word, each clamped to a byte. */
PORTABLE uint32_t pack_clamped(const int *values)
{
    uint32_t word = 0;
    UNROLLED
    for (int i = 2; i >= 0; i -= 2) {
#ifdef __CUDA_ARCH__
        asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
            : "=r"(word)
            : "r"(values[i + 1]), "r"(values[i]), "r"(word));
#else
        word = word << 16 | (uint32_t)clamp_byte(values[i + 1]) << 8 | clamp_byte(values[i]);
#endif
    }
    return word;
}

/* Byte `index` of a word, counted from the lowest. */
PORTABLE int word_byte(uint32_t word, int index)
{
#ifdef __CUDA_ARCH__
    return (int)__byte_perm(word, 0, 0x4440 + index);
#else
    return (int)(word >> 8 * index & 255);
#endif
}

/* Not a number gives `low`. */
PORTABLE float clamp_float(float value, float low, float high)
{
    const float raised = value > low ? value : low;
    return raised < high ? raised : high;
}

PORTABLE int divide_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

PORTABLE size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

PORTABLE size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

PORTABLE size_t align_up(size_t value, size_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}
