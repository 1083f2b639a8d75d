/* The loops of pairs.h for vectors of 128 bits, which are NEON's on ARM. */
#define TARGET
#define VECTOR_ROWS 4
#include "cpu/pair_loops.h"

__attribute__((flatten)) void pair_portable(const uint8_t *const *rows, int count, int16_t *lines,
                                            int channels)
{
    WITH_CHANNELS(channels, pair_blocks, rows, count, lines);
}

/* Makes LANES results of one output. Vector types have no widening products, so ARM has its own. */
#ifdef __aarch64__

#include <arm_neon.h>

PORTABLE void sum_group(const struct weighing *weighing, struct pair_taps taps, const int16_t *line,
                        int16_t *results)
{
    int32x4_t low[LANES / 8] = {0}, high[LANES / 8] = {0};
    for (int k = 0; k < taps.count; k++, line += weighing->line_stride) {
        const int16x8x2_t weights = vld2q_dup_s16(taps.weights + 2 * k);
        for (int i = 0; i < LANES / 8; i++) {
            const int16x8x2_t pairs = vld2q_s16(line + 16 * i);
            for (int tap = 0; tap < 2; tap++) {
                low[i] =
                    vmlal_s16(low[i], vget_low_s16(pairs.val[tap]), vget_low_s16(weights.val[tap]));
                high[i] = vmlal_high_s16(high[i], pairs.val[tap], weights.val[tap]);
            }
        }
    }
    for (int i = 0; i < LANES / 8; i++) {
        const int16x8_t rounded =
            vqrshrn_high_n_s32(vqrshrn_n_s32(low[i], WEIGHT_BITS), high[i], WEIGHT_BITS);
        vst1q_s16(results + 8 * i, vminq_s16(vmaxq_s16(rounded, vdupq_n_s16(weighing->low)),
                                             vdupq_n_s16(weighing->high)));
    }
}

#else

PORTABLE void sum_group(const struct weighing *weighing, struct pair_taps taps,
                        const int16_t *restrict line, int16_t *restrict results)
{
    int sums[LANES] = {0};
    for (int k = 0; k < taps.count; k++, line += weighing->line_stride) {
        const int16_t first = taps.weights[2 * k], second = taps.weights[2 * k + 1];
        for (int i = 0; i < LANES; i++)
            sums[i] += line[2 * i] * first + line[2 * i + 1] * second;
    }
    for (int i = 0; i < LANES; i++)
        results[i] = (int16_t)clamp_int(weighted_round(sums[i]), weighing->low, weighing->high);
}

#endif

void weigh_portable(struct weighing weighing)
{
    for (size_t at = 0; at < (size_t)weighing.length; at += LANES) {
        for (size_t i = 0; i < (size_t)weighing.outputs; i++) {
            const struct pair_taps taps = weighing.taps[i];
            sum_group(&weighing, taps,
                      weighing.lines + (size_t)taps.first * weighing.line_stride + 2 * at,
                      weighing.results + i * weighing.result_stride + at);
        }
    }
}

__attribute__((flatten)) void transpose_portable(const int16_t *from, size_t from_stride, int rows,
                                                 int columns, int16_t *to, size_t to_stride)
{
    transpose_blocks(from, from_stride, rows, columns, to, to_stride);
}
