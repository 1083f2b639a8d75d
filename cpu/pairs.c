#include "cpu/pairs.h"

#include <string.h>

#include "cpu/steps.h"
#include "ops/pixel/taps.h"

enum {
    LINE = 2 * LANES, /* How many int16 there are in LANES pairs. */
    MOST_GROUPS = 3   /* How many groups of LANES sums fit in AVX2's registers. */
};

PORTABLE void pair_pixels(const uint8_t *const *rows, int count, int16_t *restrict lines,
                          int channels)
{
    for (int x = 0; x < count; x++) {
        int16_t *halves = lines + (size_t)(x / 2 * channels) * LINE + x % 2;
        for (int y = 0; y < LANES; y++) {
            const uint8_t *pixel = rows[y] + x * channels;
            uint16_t wide[4];
            if (channels_have_alpha(channels))
                taps_widen(pixel, channels, wide);
            for (int c = 0; c < channels; c++)
                halves[c * LINE + 2 * y] =
                    (int16_t)(channels_have_alpha(channels) ? wide[c] - BIAS : pixel[c]);
        }
    }
}

static void pair(const uint8_t *const *rows, int count, int16_t *lines, int channels)
{
    WITH_CHANNELS(channels, pair_pixels, rows, count, lines);
}

/* Makes `groups` times LANES results of one output. */
typedef void weigh_groups(const struct weighing *weighing, struct pair_taps taps,
                          const int16_t *line, int16_t *results, int groups);

/* The outputs are the inner loop, because neighbouring ones share most of their lines. */
PORTABLE void weigh_outputs(weigh_groups *sum, const struct weighing *weighing, size_t at,
                            int groups)
{
    for (size_t i = 0; i < (size_t)weighing->outputs; i++) {
        const struct pair_taps taps = weighing->taps[i];
        sum(weighing, taps, weighing->lines + (size_t)taps.first * weighing->line_stride + 2 * at,
            weighing->results + i * weighing->result_stride + at, groups);
    }
}

/* Works on several groups at once, to hide the latency of each sum's additions. */
PORTABLE void weigh_with(weigh_groups *sum, const struct weighing *weighing)
{
    for (int at = 0, groups; at < weighing->length; at += groups * LANES) {
        const int left = divide_up(weighing->length - at, LANES);
        groups = left == 4 ? 2 : min_int(left, MOST_GROUPS);
        if (groups == 1)
            weigh_outputs(sum, weighing, (size_t)at, 1);
        else if (groups == 2)
            weigh_outputs(sum, weighing, (size_t)at, 2);
        else
            weigh_outputs(sum, weighing, (size_t)at, MOST_GROUPS);
    }
}

PORTABLE void sum_plain(const struct weighing *weighing, struct pair_taps taps, const int16_t *line,
                        int16_t *results, int groups)
{
    int sums[MOST_GROUPS * LANES] = {0};
    for (int k = 0; k < taps.count; k++, line += weighing->line_stride) {
        for (int i = 0; i < groups * LANES; i++)
            sums[i] +=
                line[2 * i] * taps.weights[2 * k] + line[2 * i + 1] * taps.weights[2 * k + 1];
    }
    for (int i = 0; i < groups * LANES; i++)
        results[i] = (int16_t)clamp_int(weighted_round(sums[i]), weighing->low, weighing->high);
}

static void weigh(struct weighing weighing)
{
    weigh_with(sum_plain, &weighing);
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

#define AVX2 __attribute__((target("avx2"), flatten))
#define VNNI __attribute__((target("avx512bw,avx512vnni"), flatten))

/* Transposes 8 rows of four 32-bit words. Rows i and i + 4 share a register. */
AVX2 static inline void transpose_words(const __m256i *rows, __m256i *columns)
{
    const __m256i upper[2] = {_mm256_unpacklo_epi32(rows[0], rows[1]),
                              _mm256_unpackhi_epi32(rows[0], rows[1])};
    const __m256i lower[2] = {_mm256_unpacklo_epi32(rows[2], rows[3]),
                              _mm256_unpackhi_epi32(rows[2], rows[3])};
    for (size_t i = 0; i < 2; i++) {
        columns[2 * i] = _mm256_unpacklo_epi64(upper[i], lower[i]);
        columns[2 * i + 1] = _mm256_unpackhi_epi64(upper[i], lower[i]);
    }
}

/* For each number of channels, makes words that hold one channel of pixels 0, 2, 1 and 3. */
static const uint8_t word_orders[4][PAIR_READ] = {
    {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15},
    {0, 4, 2, 6, 1, 5, 3, 7, 8, 12, 10, 14, 9, 13, 11, 15},
    {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11},
    {0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15}};

/* The even bytes of such words are the first pair, and the odd ones the second. */
AVX2 static inline __m256i pair_of_words(__m256i words, int second)
{
    return second ? _mm256_srli_epi16(words, 8) : _mm256_and_si256(words, _mm256_set1_epi16(255));
}

/* Takes the whole fours of pixels among PAIR_READ bytes of 8 rows. */
AVX2 static inline void pair_block(const uint8_t *const *rows, size_t offset, int16_t *lines,
                                   int channels)
{
    const __m256i order =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)word_orders[channels - 1]));
    __m256i by_row[4], words[4];
    for (int y = 0; y < 4; y++)
        by_row[y] = _mm256_shuffle_epi8(_mm256_loadu2_m128i((const __m128i *)(rows[y + 4] + offset),
                                                            (const __m128i *)(rows[y] + offset)),
                                        order);
    transpose_words(by_row, words);

    const int count = 4 / channels * 2 * channels;
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        const int c = i % channels, second = i / channels % 2;
        const __m256i *pixels = words + i / (2 * channels) * channels;
        __m256i samples = pair_of_words(pixels[c], second);
        if (channels_have_alpha(channels))
            samples = _mm256_add_epi16(
                _mm256_mullo_epi16(c < channels - 1 ? samples : _mm256_set1_epi16(255),
                                   pair_of_words(pixels[channels - 1], second)),
                _mm256_set1_epi16(-BIAS));
        *(__m256i *)(lines + i * LINE) = samples;
    }
}

AVX2 static inline void pair_blocks(const uint8_t *const *rows, int count, int16_t *lines,
                                    int channels)
{
    const size_t step = channels == 3 ? 12 : PAIR_READ;
    for (int y = 0; y < LANES; y += 16) {
        for (size_t at = 0; at < (size_t)count * (size_t)channels; at += step) {
            pair_block(rows + y, at, lines + at * LANES + 2 * y, channels);
            pair_block(rows + y + 8, at, lines + at * LANES + 2 * (y + 8), channels);
        }
    }
}

AVX2 static void pair_avx2(const uint8_t *const *rows, int count, int16_t *lines, int channels)
{
    WITH_CHANNELS(channels, pair_blocks, rows, count, lines);
}

AVX2 static inline void sum_avx2(const struct weighing *weighing, struct pair_taps taps,
                                 const int16_t *line, int16_t *results, int groups)
{
    __v8si sums[4 * MOST_GROUPS]; /* As __m256i, GCC would copy them on every turn. */
    for (int i = 0; i < 4 * groups; i++)
        sums[i] = (__v8si)_mm256_set1_epi32(WEIGHT_ONE / 2);
    for (int k = 0; k < taps.count; k++, line += weighing->line_stride) {
        const __m256i weights = _mm256_broadcastd_epi32(_mm_loadu_si32(taps.weights + 2 * k));
        for (int i = 0; i < 4 * groups; i++)
            sums[i] += (__v8si)_mm256_madd_epi16(((const __m256i *)line)[i], weights);
    }
    for (int i = 0; i < 2 * groups; i++) {
        __m256i packed = _mm256_packs_epi32((__m256i)(sums[2 * i] >> WEIGHT_BITS),
                                            (__m256i)(sums[2 * i + 1] >> WEIGHT_BITS));
        packed = _mm256_max_epi16(packed, _mm256_set1_epi16(weighing->low));
        packed = _mm256_min_epi16(packed, _mm256_set1_epi16(weighing->high));
        ((__m256i *)results)[i] = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
    }
}

AVX2 static void weigh_avx2(struct weighing weighing)
{
    weigh_with(sum_avx2, &weighing);
}

AVX2 static void transpose_avx2(const int16_t *from, size_t from_stride, int rows, int columns,
                                int16_t *to, size_t to_stride)
{
    for (size_t column = 0; column < (size_t)columns; column += 4) {
        for (size_t row = 0; row < (size_t)rows; row += 8) {
            const int16_t *corner = from + row * from_stride + 2 * column;
            __m256i by_row[4], by_column[4];
            for (size_t i = 0; i < 4; i++)
                by_row[i] = _mm256_loadu2_m128i((const __m128i *)(corner + (i + 4) * from_stride),
                                                (const __m128i *)(corner + i * from_stride));
            transpose_words(by_row, by_column);
            for (size_t i = 0; i < 4; i++)
                *(__m256i *)(to + (column + i) * to_stride + 2 * row) = by_column[i];
        }
    }
}

VNNI static inline void sum_vnni(const struct weighing *weighing, struct pair_taps taps,
                                 const int16_t *line, int16_t *results, int groups)
{
    __v16si sums[2 * MOST_GROUPS];
    for (int i = 0; i < 2 * groups; i++)
        sums[i] = (__v16si)_mm512_set1_epi32(WEIGHT_ONE / 2);
    for (int k = 0; k < taps.count; k++, line += weighing->line_stride) {
        const __m512i weights = _mm512_broadcastd_epi32(_mm_loadu_si32(taps.weights + 2 * k));
        for (int i = 0; i < 2 * groups; i++)
            sums[i] =
                (__v16si)_mm512_dpwssd_epi32((__m512i)sums[i], weights, ((const __m512i *)line)[i]);
    }
    for (int i = 0; i < groups; i++) {
        __m512i packed = _mm512_packs_epi32((__m512i)(sums[2 * i] >> WEIGHT_BITS),
                                            (__m512i)(sums[2 * i + 1] >> WEIGHT_BITS));
        packed = _mm512_max_epi16(packed, _mm512_set1_epi16(weighing->low));
        packed = _mm512_min_epi16(packed, _mm512_set1_epi16(weighing->high));
        ((__m512i *)results)[i] =
            _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed);
    }
}

VNNI static void weigh_vnni(struct weighing weighing)
{
    weigh_with(sum_vnni, &weighing);
}

#endif

int pair_loops_available(const struct pair_loops **loops)
{
    static const struct pair_loops all[] = {
        {pair, weigh, transpose},
#ifdef __x86_64__
        {pair_avx2, weigh_avx2, transpose_avx2},
        {pair_avx2, weigh_vnni, transpose_avx2},
#endif
    };
    *loops = all;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni") ? 3 : 2;
#endif
    return 1;
}
