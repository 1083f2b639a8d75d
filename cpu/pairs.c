#include "cpu/pairs.h"

#include <string.h>

#include "ops/pixel/pixel.h"

static void weigh_lanes(struct pair_taps taps, const int16_t *line, size_t stride,
                        struct limits limits, int16_t *results)
{
    int sums[LANES] = {0};
    for (int k = 0; k < taps.count; k++, line += stride) {
        for (int i = 0; i < LANES; i++)
            sums[i] +=
                line[2 * i] * taps.weights[2 * k] + line[2 * i + 1] * taps.weights[2 * k + 1];
    }
    for (int i = 0; i < LANES; i++)
        results[i] = (int16_t)clamp_int(weighted_round(sums[i]), limits.low, limits.high);
}

/* The outputs are the inner loop, because neighbouring ones share most of their lines. */
PORTABLE void
weigh_with(void (*lanes)(struct pair_taps, const int16_t *, size_t, struct limits, int16_t *),
           const struct pair_taps *taps, int outputs, const int16_t *lines, size_t line_stride,
           int length, struct limits limits, int16_t *results, size_t result_stride)
{
    for (int at = 0; at < length; at += LANES) {
        for (int i = 0; i < outputs; i++)
            lanes(taps[i], lines + (size_t)taps[i].first * line_stride + 2 * (size_t)at,
                  line_stride, limits, results + (size_t)i * result_stride + at);
    }
}

static void weigh(const struct pair_taps *taps, int outputs, const int16_t *lines,
                  size_t line_stride, int length, struct limits limits, int16_t *results,
                  size_t result_stride)
{
    weigh_with(weigh_lanes, taps, outputs, lines, line_stride, length, limits, results,
               result_stride);
}

static void transpose(const int16_t *from, size_t from_stride, int rows, int columns, int16_t *to,
                      size_t to_stride)
{
    for (size_t column = 0; column < (size_t)columns; column++) {
        for (size_t row = 0; row < (size_t)rows; row++)
            memcpy(to + column * to_stride + 2 * row, from + row * from_stride + 2 * column,
                   2 * sizeof *to);
    }
}

const struct pair_loops plain_pair_loops = {weigh, transpose};

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2"), flatten))

AVX2 static void weigh_lanes_avx2(struct pair_taps taps, const int16_t *line, size_t stride,
                                  struct limits limits, int16_t *results)
{
    __m256i sums[4];
    for (int i = 0; i < 4; i++)
        sums[i] = _mm256_set1_epi32(WEIGHT_ONE / 2);
    for (int k = 0; k < taps.count; k++, line += stride) {
        const __m256i weights = _mm256_broadcastd_epi32(_mm_loadu_si32(taps.weights + 2 * k));
        for (int i = 0; i < 4; i++)
            sums[i] =
                _mm256_add_epi32(sums[i], _mm256_madd_epi16(((const __m256i *)line)[i], weights));
    }
    for (int i = 0; i < 2; i++) {
        __m256i packed = _mm256_packs_epi32(_mm256_srai_epi32(sums[2 * i], WEIGHT_BITS),
                                            _mm256_srai_epi32(sums[2 * i + 1], WEIGHT_BITS));
        packed = _mm256_max_epi16(packed, _mm256_set1_epi16(limits.low));
        packed = _mm256_min_epi16(packed, _mm256_set1_epi16(limits.high));
        ((__m256i *)results)[i] = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
    }
}

AVX2 static void weigh_avx2(const struct pair_taps *taps, int outputs, const int16_t *lines,
                            size_t line_stride, int length, struct limits limits, int16_t *results,
                            size_t result_stride)
{
    weigh_with(weigh_lanes_avx2, taps, outputs, lines, line_stride, length, limits, results,
               result_stride);
}

/* Transposes 8 rows of 4 pairs. Rows i and i + 4 share a register. */
AVX2 static void transpose_block(const int16_t *from, size_t from_stride, int16_t *to,
                                 size_t to_stride)
{
    __m256i rows[4];
    for (size_t i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128i((const __m128i *)(from + (i + 4) * from_stride),
                                      (const __m128i *)(from + i * from_stride));
    const __m256i upper[2] = {_mm256_unpacklo_epi32(rows[0], rows[1]),
                              _mm256_unpackhi_epi32(rows[0], rows[1])};
    const __m256i lower[2] = {_mm256_unpacklo_epi32(rows[2], rows[3]),
                              _mm256_unpackhi_epi32(rows[2], rows[3])};
    for (size_t i = 0; i < 2; i++) {
        *(__m256i *)(to + 2 * i * to_stride) = _mm256_unpacklo_epi64(upper[i], lower[i]);
        *(__m256i *)(to + (2 * i + 1) * to_stride) = _mm256_unpackhi_epi64(upper[i], lower[i]);
    }
}

AVX2 static void transpose_avx2(const int16_t *from, size_t from_stride, int rows, int columns,
                                int16_t *to, size_t to_stride)
{
    for (size_t column = 0; column < (size_t)columns; column += 4) {
        for (size_t row = 0; row < (size_t)rows; row += 8)
            transpose_block(from + row * from_stride + 2 * column, from_stride,
                            to + column * to_stride + 2 * row, to_stride);
    }
}

const struct pair_loops *best_pair_loops(void)
{
    static const struct pair_loops avx2 = {weigh_avx2, transpose_avx2};
    return __builtin_cpu_supports("avx2") ? &avx2 : &plain_pair_loops;
}

#else

const struct pair_loops *best_pair_loops(void)
{
    return &plain_pair_loops;
}

#endif
