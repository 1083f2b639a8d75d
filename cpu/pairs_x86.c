/* The loops of pairs.h for AVX2 and AVX-512. */
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2"), flatten))
#define VNNI __attribute__((target("avx512bw,avx512vnni"), flatten))

#define TARGET      AVX2
#define VECTOR_ROWS 8
#include "cpu/pair_loops.h"

enum {
    MOST_GROUPS = 3 /* How many groups of LANES sums fit in AVX2's registers. */
};

AVX2 void pair_avx2(const uint8_t *const *rows, int count, int16_t *lines, int channels)
{
    WITH_CHANNELS(channels, pair_blocks, rows, count, lines);
}

AVX2 void transpose_avx2(const int16_t *from, size_t from_stride, int rows, int columns,
                         int16_t *to, size_t to_stride)
{
    transpose_blocks(from, from_stride, rows, columns, to, to_stride);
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

AVX2 static inline void sum_avx2(const struct weighing *weighing, struct pair_taps taps,
                                 const int16_t *line, int16_t *results, int groups)
{
    __v8si sums[4 * MOST_GROUPS]; /* As __m256i, GCC would copy them in every iteration. */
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

AVX2 void weigh_avx2(struct weighing weighing)
{
    weigh_with(sum_avx2, &weighing);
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

VNNI void weigh_vnni(struct weighing weighing)
{
    weigh_with(sum_vnni, &weighing);
}
