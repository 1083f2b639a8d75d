/*
 * Quantises a block, and scores it by rate and distortion. Coefficients round to the nearest level,
 * and the block ends where its score is least.
 *
 * A score is a weighted squared error, in luma steps, plus the costs of costs.h. Floats give the
 * same result on the host as on the card, since neither compiler may contract them.
 */
#pragma once

#include <math.h>

#include "gpu/codec/webp/encoding.h"
#include "gpu/codec/webp/team.h"

/* Adding this rounds a float to an integer, which is then its low bits. */
#define ROUNDER 12582912.0f

PORTABLE int rounded_value(float sum)
{
    return bits_of_float(sum) - bits_of_float(ROUNDER);
}

struct quantized {
    float score;
    int length;
};

/* `coefficients` are by rows. `context` is that of the block's first token. */
PORTABLE struct quantized quantize_block(const float *coefficients,
                                         const struct quantizer *quantizer,
                                         const struct costs *costs, int type, int context)
{
    const bool has_dc = type != TYPE_LUMA_AC;
    float weighted[16];
    float largest[4]; /* From each fourth position on. */
    float energy = 0;
    float most = 0;
    UNROLLED
    for (int i = 15; i >= 0; i--) {
        const float scale = i > 0 || has_dc ? quantizer->weighted_reciprocals[weight_group(i)] : 0;
        weighted[i] = fabsf(coefficients[zigzag_place(i)]) * scale;
        energy = fmaf(weighted[i], weighted[i], energy);
        largest[i / 4] = most = fmaxf(most, weighted[i]);
    }

    /* Both scores leave out `energy`, which is the error of dropping every coefficient. */
    const struct token_costs *trees = &costs->tokens[token_tree(type, 0, 0)];
    const struct token_costs *first = &trees[token_tree(0, !has_dc, context)];
    const struct token_costs *tree = first;
    struct quantized best = {first->empty, 0};
    float score = first->start;
    UNROLLED
    for (int i = 0; i < 16; i++) {
        /* All that is left is about half a step or less. */
        if (i > 0 && i % 4 == 0 && largest[i / 4] < 0.5f)
            break;
        const float sum =
            fmaf(fabsf(coefficients[zigzag_place(i)]), quantizer->reciprocals[i > 0], ROUNDER);
        const float error = fmaf(ROUNDER - sum, quantizer->weights[weight_group(i)], weighted[i]);
        const int level = rounded_value(sum);
        const float change = fmaf(error, error, tree->levels[min_int(level, COSTED_LEVELS - 1)]);
        /* Without a DC coefficient, position 0 changes nothing. A branch would split the warp. */
        const bool is_coded = i > 0 || has_dc;
        score = fmaf(fmaf(-weighted[i], weighted[i], change), is_coded, score);
        tree = &trees[token_tree(0, min_int(i + 1, 15), is_coded ? min_int(level, 2) : context)];
        const float ended = i < 15 ? score + tree->end : level > 0 ? score : INFINITY;
        best.length = ended < best.score ? i + 1 : best.length;
        best.score = fminf(ended, best.score);
    }
    best.score += energy;
    return best;
}

/* The level that quantize_block() meant for a place of the block. */
PORTABLE int level_at(const float *coefficients, const struct quantizer *quantizer, int length,
                      int place)
{
    const float sum = fmaf(coefficients[place], quantizer->reciprocals[place > 0], ROUNDER);
    return rounded_value(sum) * (zigzag_position(place) < length);
}
