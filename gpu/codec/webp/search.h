/*
 * One warp tries every mode of a macroblock.
 *
 * A trial predicts, transforms and quantises one block in one mode, on one lane. A luma block needs
 * its neighbours to the left, above and above right, so the 16 take ten steps of up to two. Each
 * has half the warp: ten lanes for its own modes, and four for those of the whole macroblock.
 */
#pragma once

#include "gpu/codec/webp/predict.h"
#include "gpu/codec/webp/quantize.h"
#include "gpu/codec/webp/transform.h"

enum {
    LUMA_STEPS = 10,
    RIGHT_STEP = 3, /* The first to reach the last column. */
    HALF_WARP = LANES / 2,
    CHROMA_BLOCKS = PIXEL_BLOCKS - LUMA_BLOCKS,
};

struct trial {
    alignas(16) float coefficients[16];
    struct quantized result;
};

/* A warp's shared memory. */
struct search {
    alignas(16) float pixels[PIXEL_BLOCKS][16];
    struct masking masking;
    struct segment segment;
    struct surround surround;

    struct palette palettes[2];
    struct trial trials[LANES + WHOLE_MODES]; /* Each lane's latest, and then those of Y2. */
    alignas(16) int half_transformed[2][16];

    alignas(16) int keys[2][HALF_WARP]; /* A score's bits, ending in its candidate. */

    /* After the neighbours' row and column. A block's own modes all take on the best one's. */
    uint8_t lengths[5][5][HALF_WARP];
    float whole_dc[WHOLE_MODES][LUMA_BLOCKS + 1];

    /* Each half's sums. The split macroblock's is at 0, and the whole ones' at their candidates. */
    float luma_scores[2][HALF_WARP];
    float whole_scores[WHOLE_MODES];
    float chroma_scores[WHOLE_MODES];

    struct macroblock macroblock;
    struct canvas canvas;
};

/* Spreads the surround to where the trials read it. */
PORTABLE void prepare_edges(struct search *search, bool has_above, bool has_left, int lane)
{
    struct surround *surround = &search->surround;
    struct canvas *canvas = &search->canvas;
    search->luma_scores[lane / HALF_WARP][lane % HALF_WARP] = 0;
    if (lane < HALF_WARP) {
        *canvas_at(canvas, lane, -1) = surround->above.pixels[lane];
        *canvas_at(canvas, -1, lane) = surround->left.pixels[lane];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            search->lengths[0][i + 1][lane] = surround->above.has_levels[i];
            search->lengths[i + 1][0][lane] = surround->left.has_levels[i];
        }
    }
    if (lane < 4) {
        search->macroblock.modes[0][lane + 1] = surround->above.modes[lane];
        search->macroblock.modes[lane + 1][0] = surround->left.modes[lane];
    }
    if (lane < 3)
        surround->means[lane] = border_mean(surround, lane, has_above, has_left);
    if (lane == 0)
        *canvas_at(canvas, -1, -1) = surround->corners[0];
}

/* From predictions to coefficients. A block that does not show keeps its prediction. */
PORTABLE void transform_residual(const struct search *search, int block, float *values)
{
    const float shows = (float)(search->masking.shown >> block & 1);
    UNROLLED
    for (int i = 0; i < 16; i++)
        values[i] = fmaf(values[i], -shows, search->pixels[block][i]);
    forward_dct(values);
}

PORTABLE void keep_coefficients(struct trial *trial, const float *coefficients)
{
    UNROLLED
    for (int i = 0; i < 16; i++)
        trial->coefficients[i] = coefficients[i];
}

/* What a lane works on in a step. */
struct duty {
    int half;
    int index; /* In its half: a candidate in the trial, and otherwise a place in the block. */
    int column, row;
    bool rests;
};

PORTABLE struct duty duty_of(int step, int lane)
{
    const int half = lane / HALF_WARP;
    const int row = (step >> 1) - half;
    const struct duty duty = {half, lane % HALF_WARP, step - 2 * row, row, row < 0 || row > 3};
    return duty;
}

PORTABLE void try_luma(struct search *search, const struct costs *costs, struct duty duty)
{
    float values[16];
    UNROLLED
    for (int i = 0; i < 16; i++)
        values[i] =
            predict_candidate(&search->palettes[duty.half], min_int(duty.index, CANDIDATES - 1), i);
    if (duty.rests || duty.index >= CANDIDATES)
        return;

    const int block = 4 * duty.row + duty.column;
    const bool is_whole = duty.index >= BLOCK_MODES;
    const int context = (search->lengths[duty.row][duty.column + 1][duty.index] > 0) +
                        (search->lengths[duty.row + 1][duty.column][duty.index] > 0);
    const int above = search->macroblock.modes[duty.row][duty.column + 1];
    const int left = search->macroblock.modes[duty.row + 1][duty.column];
    const float mode_cost =
        BIT_SCORE * costs->block_modes[above][left][min_int(duty.index, BLOCK_MODES - 1)];
    transform_residual(search, block, values);
    const struct quantized result = quantize_block(values, &search->segment.luma, costs,
                                                   is_whole ? TYPE_LUMA_AC : TYPE_LUMA, context);

    keep_coefficients(&search->trials[duty.half * HALF_WARP + duty.index], values);
    search->keys[duty.half][duty.index] =
        (bits_of_float(result.score + mode_cost) & ~15) | duty.index;
    search->trials[duty.half * HALF_WARP + duty.index].result.length = result.length;
    search->lengths[duty.row + 1][duty.column + 1][duty.index] = (uint8_t)result.length;
    if (is_whole) {
        search->whole_dc[duty.index - BLOCK_MODES][block] = values[0];
        search->luma_scores[duty.half][duty.index] += result.score;
    }
}

PORTABLE int best_key(const struct search *search, int half)
{
    int best = INT32_MAX;
    UNROLLED
    for (int mode = 0; mode < BLOCK_MODES; mode++)
        best = min_int(best, search->keys[half][mode]);
    return best;
}

PORTABLE uint8_t *pixel_of(struct search *search, struct duty duty)
{
    return canvas_at(&search->canvas, 4 * duty.column + duty.index % 4,
                     4 * duty.row + duty.index / 4);
}

/* Takes the block's best mode, paints its prediction, and begins the inverse transform. */
PORTABLE void adopt_block(struct search *search, struct duty duty)
{
    const int block = 4 * duty.row + duty.column;
    const int key = best_key(search, duty.half);
    const int mode = key & 15;
    const struct trial *trial = &search->trials[duty.half * HALF_WARP + mode];
    const struct quantizer *quantizer = &search->segment.luma;
    const int length = trial->result.length;
    const float prediction = predict_candidate(&search->palettes[duty.half], mode, duty.index);
    int column[4];
    UNROLLED
    for (int y = 0; y < 4; y++) {
        const int place = 4 * y + duty.index % 4;
        column[y] =
            level_at(trial->coefficients, quantizer, length, place) * quantizer->steps[place > 0];
    }
    const int level = level_at(trial->coefficients, quantizer, length, duty.index);

    search->half_transformed[duty.half][duty.index] = inverse_dct_term(column, 1, duty.index / 4);
    search->macroblock.levels[block][zigzag_position(duty.index)] = (int16_t)level;
    *pixel_of(search, duty) = (uint8_t)rounded_value(prediction + ROUNDER);
    if (duty.index < BLOCK_MODES)
        search->lengths[duty.row + 1][duty.column + 1][duty.index] = (uint8_t)length;
    if (duty.index == 0) {
        search->macroblock.modes[duty.row + 1][duty.column + 1] = (uint8_t)mode;
        search->luma_scores[duty.half][0] += float_of_bits(key);
    }
}

PORTABLE void add_residual(struct search *search, struct duty duty)
{
    uint8_t *pixel = pixel_of(search, duty);
    const int *row = &search->half_transformed[duty.half][duty.index / 4 * 4];
    *pixel = clamp_byte(*pixel + residual_at(row, duty.index % 4));
}

PORTABLE void search_luma_step(struct search *search, const struct costs *costs, int step)
{
    EACH_LANE (lane) {
        const struct duty duty = duty_of(step, lane);
        if (!duty.rests)
            mix_palette(&search->palettes[duty.half], &search->canvas, &search->surround,
                        4 * duty.column, 4 * duty.row, duty.index);
    }
    EACH_LANE (lane)
        try_luma(search, costs, duty_of(step, lane));
    EACH_LANE (lane)
        if (!duty_of(step, lane).rests)
            adopt_block(search, duty_of(step, lane));
    EACH_LANE (lane)
        if (!duty_of(step, lane).rests)
            add_residual(search, duty_of(step, lane));
}

PORTABLE void transform_whole(const struct search *search, int block, int mode, float *values)
{
    int predictions[16];
    predict_whole_block(&search->surround, block, mode, predictions);
    UNROLLED
    for (int i = 0; i < 16; i++)
        values[i] = (float)predictions[i];
    transform_residual(search, block, values);
}

/* The neighbouring macroblocks give the context, also in place of the blocks tried alongside. */
PORTABLE void try_block(struct search *search, const struct costs *costs, int block,
                        const float *coefficients, struct trial *trial)
{
    const bool is_y2 = block == Y2_BLOCK;
    const int context = search->surround.above.has_levels[block_column(block)] +
                        search->surround.left.has_levels[block_row(block)];
    trial->result =
        quantize_block(coefficients, is_y2 ? &search->segment.y2 : &search->segment.chroma, costs,
                       is_y2 ? TYPE_Y2 : TYPE_CHROMA, context);
    keep_coefficients(trial, coefficients);
}

PORTABLE void try_chroma(struct search *search, const struct costs *costs, int lane)
{
    const int block = LUMA_BLOCKS + lane % CHROMA_BLOCKS;
    float values[16];
    transform_whole(search, block, lane / CHROMA_BLOCKS, values);
    try_block(search, costs, block, values, &search->trials[lane]);
}

PORTABLE float try_y2(struct search *search, const struct costs *costs, int mode)
{
    float values[16];
    UNROLLED
    for (int i = 0; i < 16; i++)
        values[i] = search->whole_dc[mode][i];
    forward_wht(values);
    try_block(search, costs, Y2_BLOCK, values, &search->trials[LANES + mode]);
    return search->trials[LANES + mode].result.score;
}

PORTABLE float luma_score(const struct search *search, int candidate)
{
    return search->luma_scores[0][candidate] + search->luma_scores[1][candidate];
}

/* A lane adds up one mode of the whole macroblock. */
PORTABLE void total_scores(struct search *search, const struct costs *costs, int mode)
{
    const float whole = costs->luma_modes[mode] + luma_score(search, BLOCK_MODES + mode) +
                        try_y2(search, costs, mode);
    float chroma = costs->chroma_modes[mode];
    UNROLLED
    for (int i = 0; i < CHROMA_BLOCKS; i++)
        chroma += search->trials[mode * CHROMA_BLOCKS + i].result.score;
    search->whole_scores[mode] = whole;
    search->chroma_scores[mode] = chroma;
}

/* Every row of blocks in the last column is predicted from the macroblock above right. */
PORTABLE void take_above_right(struct search *search, const uint64_t *cell, int row)
{
    *(word_of_bytes *)canvas_at(&search->canvas, 16, 4 * row - 1) =
        cell ? await_word(cell) : search->surround.above_right;
}

/*
 * From `pixels` and `surround` to the scores. The luma is left reconstructed as if it were split.
 * The pixels above right come from `above_right_cell`, if there is one, as late as possible.
 */
PORTABLE void try_modes(struct search *search, const struct costs *costs, int x, int y,
                        const uint64_t *above_right_cell)
{
    EACH_LANE (lane)
        prepare_edges(search, y > 0, x > 0, lane);
    ROLLED
    for (int step = 0; step < LUMA_STEPS; step++) {
        if (step == RIGHT_STEP)
            EACH_LANE (lane)
                if (lane < 4)
                    take_above_right(search, above_right_cell, lane);
        search_luma_step(search, costs, step);
    }
    EACH_LANE (lane)
        try_chroma(search, costs, lane);
    EACH_LANE (lane)
        if (lane < WHOLE_MODES)
            total_scores(search, costs, lane);
}
