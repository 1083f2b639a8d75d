#include "cpu/pairs.h"

#include <string.h>

#include "cpu/steps.h"
#include "ops/pixel/taps.h"

/* Writes one pixel into its half of `channels` pairs. */
PORTABLE void spread(const uint8_t *pixel, int16_t *half, int channels)
{
    uint16_t wide[4];
    if (channels_have_alpha(channels))
        taps_widen(pixel, channels, wide);
    for (int c = 0; c < channels; c++)
        half[2 * c] = (int16_t)(channels_have_alpha(channels) ? wide[c] - BIAS : pixel[c]);
}

PORTABLE void pair_pixels(const uint8_t *restrict row, int count, int16_t *restrict pairs,
                          int channels)
{
    for (int i = 0; i < count / 2; i++) {
        spread(row + 2 * i * channels, pairs + 2 * i * channels, channels);
        spread(row + (2 * i + 1) * channels, pairs + 2 * i * channels + 1, channels);
    }
    if (count % 2)
        spread(row + (count - 1) * channels, pairs + (count - 1) * channels, channels);
}

static void pair_row(const uint8_t *row, int count, int16_t *pairs, int channels)
{
    WITH_CHANNELS(channels, pair_pixels, row, count, pairs);
}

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

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2   __attribute__((target("avx2"), flatten))
#define AVX512 __attribute__((target("avx512bw"), flatten))

/* For each number of channels, the bytes that become 16 samples. */
static const int16_t pair_orders[4][16] = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                                           {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15},
                                           {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11},
                                           {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15}};

AVX2 static void pair_row_avx2(const uint8_t *row, int count, int16_t *pairs, int channels)
{
    /* A shuffle writes 0 for an index with its top bit set, which widens each byte. */
    const __m256i order =
        _mm256_or_si256(_mm256_loadu_si256((const __m256i *)pair_orders[channels - 1]),
                        _mm256_set1_epi16(INT16_MIN));
    const __m256i alpha_order = _mm256_or_si256(order, _mm256_set1_epi16((int16_t)(channels - 1)));
    const __m256i opaque = _mm256_srli_epi16(_mm256_cmpeq_epi16(order, alpha_order), 8);
    const int step = channels == 3 ? 12 : 16;

    int i = 0;
    for (; i + 16 <= count * channels; i += step) {
        const __m256i bytes =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(row + i)));
        __m256i samples = _mm256_shuffle_epi8(bytes, order);
        if (channels_have_alpha(channels)) {
            samples = _mm256_mullo_epi16(_mm256_or_si256(samples, opaque),
                                         _mm256_shuffle_epi8(bytes, alpha_order));
            samples = _mm256_add_epi16(samples, _mm256_set1_epi16(-BIAS));
        }
        _mm256_storeu_si256((__m256i *)(pairs + i), samples);
    }
    pair_row(row + i, count - i / channels, pairs + i, channels);
}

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

AVX512 static void weigh_lanes_avx512(struct pair_taps taps, const int16_t *line, size_t stride,
                                      struct limits limits, int16_t *results)
{
    __m512i low = _mm512_set1_epi32(WEIGHT_ONE / 2), high = low;
#pragma GCC unroll 2
    for (int k = 0; k < taps.count; k++, line += stride) {
        const __m512i weights = _mm512_broadcastd_epi32(_mm_loadu_si32(taps.weights + 2 * k));
        low = _mm512_add_epi32(low, _mm512_madd_epi16(_mm512_load_si512(line), weights));
        high = _mm512_add_epi32(high, _mm512_madd_epi16(_mm512_load_si512(line + LANES), weights));
    }
    __m512i packed = _mm512_packs_epi32(_mm512_srai_epi32(low, WEIGHT_BITS),
                                        _mm512_srai_epi32(high, WEIGHT_BITS));
    packed = _mm512_max_epi16(packed, _mm512_set1_epi16(limits.low));
    packed = _mm512_min_epi16(packed, _mm512_set1_epi16(limits.high));
    _mm512_store_si512(results,
                       _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed));
}

AVX512 static void weigh_avx512(const struct pair_taps *taps, int outputs, const int16_t *lines,
                                size_t line_stride, int length, struct limits limits,
                                int16_t *results, size_t result_stride)
{
    weigh_with(weigh_lanes_avx512, taps, outputs, lines, line_stride, length, limits, results,
               result_stride);
}

#endif

int pair_loops_available(const struct pair_loops **loops)
{
    static const struct pair_loops all[] = {
        {pair_row, weigh, transpose},
#ifdef __x86_64__
        {pair_row_avx2, weigh_avx2, transpose_avx2},
        {pair_row_avx2, weigh_avx512, transpose_avx2},
#endif
    };
    *loops = all;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return __builtin_cpu_supports("avx512bw") ? 3 : 2;
#endif
    return 1;
}
