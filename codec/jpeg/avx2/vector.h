/* What the vector code of the host's decoder and encoder has in common. */
#pragma once

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a function that may run only if jpeg_avx2_available(). */
#define AVX2        __attribute__((target("avx2,bmi,bmi2,lzcnt")))
#define AVX2_INLINE static inline __attribute__((always_inline)) AVX2

/* Goes before a short loop that must unroll, so that its tables fold into constants. */
#define HOST_UNROLLED _Pragma("GCC unroll 8")

/* GCC's vector types, on which C's operators work lane by lane. */
typedef int16_t int16x16 __attribute__((vector_size(32)));
typedef int32_t int32x8 __attribute__((vector_size(32)));

AVX2_INLINE __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

AVX2_INLINE void store(void *to, __m256i vector)
{
    _mm256_storeu_si256(to, vector);
}

/* These two load and store a vector whose 128-bit halves lie `distance` bytes apart. */
AVX2_INLINE __m256i load_halves(const uint8_t *from, ptrdiff_t distance)
{
    return _mm256_loadu2_m128i((const __m128i *)(from + distance), (const __m128i *)from);
}

AVX2_INLINE void store_halves(uint8_t *to, ptrdiff_t distance, __m256i vector)
{
    _mm256_storeu2_m128i((__m128i *)(to + distance), (__m128i *)to, vector);
}

/* Call this for each 32 pixels. The processor's own prefetching stops at the end of each page. */
AVX2_INLINE void prefetch_pixels(const uint8_t *pixels)
{
    __builtin_prefetch(pixels + 4096);
    __builtin_prefetch(pixels + 4096 + 64);
}

/*
 * Widens half of the bytes to int16. AVX2 does so within each 128 bits; packing both halves undoes
 * that order.
 */
AVX2_INLINE __m256i widen(__m256i bytes, int half)
{
    const __m256i zeros = _mm256_setzero_si256();
    return half ? _mm256_unpackhi_epi8(bytes, zeros) : _mm256_unpacklo_epi8(bytes, zeros);
}

/* Interleaves half of the int16 of `a` and `b`. Packing both halves restores the order. */
AVX2_INLINE __m256i pair(__m256i a, __m256i b, int half)
{
    return half ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
}

AVX2_INLINE int32x8 weigh(__m256i pairs, int first, int second)
{
    const uint32_t weights = (uint32_t)second << 16 | (uint16_t)first;
    return (int32x8)_mm256_madd_epi16(pairs, _mm256_set1_epi32((int)weights));
}

/* Drops `bits` of fraction, and clamps to int16. */
AVX2_INLINE __m256i pack(int32x8 low, int32x8 high, int bits)
{
    return _mm256_packs_epi32((__m256i)(low >> bits), (__m256i)(high >> bits));
}
