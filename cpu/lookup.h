/* Looking bytes up in a table of 256. */
#pragma once

#include <stdint.h>

/* May work in place. */
typedef void look_up_loop(const uint8_t *table, const uint8_t *from, uint8_t *to, int count);

/* vector_paths.h chooses among these. */
look_up_loop look_up_portable, look_up_avx2, look_up_vbmi;

#ifdef __x86_64__

#include <immintrin.h>

/* Marks a function for processors with AVX-512's byte permutes. */
#define VBMI __attribute__((target("avx512bw,avx512vbmi"), flatten))

/* The table is four vectors. */
VBMI static inline __m512i look_up_vector(const __m512i *table, __m512i indices)
{
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices),
                                  _mm512_permutex2var_epi8(table[0], indices, table[1]),
                                  _mm512_permutex2var_epi8(table[2], indices, table[3]));
}

#endif
