/* Takes a macroblock's best modes, and reconstructs it. A lane has one block. */
#pragma once

#include "gpu/codec/webp/search.h"

PORTABLE int best_mode(const float *scores)
{
    int best = 0;
    float least = scores[0];
    UNROLLED
    for (int mode = 1; mode < WHOLE_MODES; mode++) {
        best = scores[mode] < least ? mode : best;
        least = fminf(scores[mode], least);
    }
    return best;
}

PORTABLE bool splits_better(const struct search *search)
{
    return luma_score(search, 0) < search->whole_scores[best_mode(search->whole_scores)];
}

PORTABLE const struct quantizer *quantizer_of(const struct search *search, int block)
{
    const struct segment *segment = &search->segment;
    return block < LUMA_BLOCKS ? &segment->luma
           : block == Y2_BLOCK ? &segment->y2
                               : &segment->chroma;
}

/* The trials of a whole macroblock's luma kept no coefficients, so they are made again. */
PORTABLE void adopt_levels(struct search *search, bool split, int block)
{
    struct macroblock *macroblock = &search->macroblock;
    const int luma_mode = best_mode(search->whole_scores);
    const int chroma_mode = best_mode(search->chroma_scores);
    float values[16];
    int length;
    if (block < LUMA_BLOCKS) {
        length = search->lengths[block / 4 + 1][block % 4 + 1][split ? 0 : BLOCK_MODES + luma_mode];
        macroblock->lengths[block] = (uint8_t)length;
        if (split)
            return;
        macroblock->modes[block / 4 + 1][block % 4 + 1] = (uint8_t)luma_mode;
        transform_whole(search, block, luma_mode, values);
    } else {
        const struct trial *trial =
            &search->trials[block == Y2_BLOCK ? LANES + luma_mode
                                              : chroma_mode * CHROMA_BLOCKS + block - LUMA_BLOCKS];
        length = block == Y2_BLOCK && split ? 0 : trial->result.length;
        macroblock->lengths[block] = (uint8_t)length;
        UNROLLED
        for (int i = 0; i < 16; i++)
            values[i] = trial->coefficients[i];
    }
    if (block == Y2_BLOCK) {
        macroblock->split = split;
        macroblock->chroma_mode = (uint8_t)chroma_mode;
    }

    const struct quantizer quantizer = *quantizer_of(search, block);
    UNROLLED
    for (int i = 0; i < 16; i++)
        macroblock->levels[block][i] =
            (int16_t)level_at(values, &quantizer, length, zigzag_place(i));
}

PORTABLE void dequantize(const struct search *search, int block, int *coefficients)
{
    const int *steps = quantizer_of(search, block)->steps;
    UNROLLED
    for (int i = 0; i < 16; i++)
        coefficients[zigzag_place(i)] = search->macroblock.levels[block][i] * steps[i > 0];
}

PORTABLE int dc_from_y2(const struct search *search, int block)
{
    int coefficients[16];
    dequantize(search, Y2_BLOCK, coefficients);
    int column[4];
    UNROLLED
    for (int y = 0; y < 4; y++)
        column[y] = inverse_wht_term(&coefficients[4 * y], block % 4);
    return (inverse_wht_term(column, block / 4) + 3) >> 3;
}

PORTABLE void paint_block(struct search *search, int block)
{
    const struct macroblock *macroblock = &search->macroblock;
    const bool is_luma = block < LUMA_BLOCKS;
    int coefficients[16];
    dequantize(search, block, coefficients);
    if (is_luma)
        coefficients[0] = dc_from_y2(search, block);

    int pixels[16];
    predict_whole_block(&search->surround, block,
                        is_luma ? macroblock->modes[1][1] : macroblock->chroma_mode, pixels);
    UNROLLED
    for (int y = 0; y < 4; y++) {
        int row[4];
        UNROLLED
        for (int x = 0; x < 4; x++)
            row[x] = inverse_dct_term(&coefficients[x], 4, y);
        UNROLLED
        for (int x = 0; x < 4; x++)
            pixels[4 * y + x] += residual_at(row, x);
        *(word_of_bytes *)canvas_at(&search->canvas, 4 * block_column(block),
                                    4 * block_row(block) + y) = pack_clamped(&pixels[4 * y]);
    }
}

PORTABLE void note_context(struct search *search, int block)
{
    struct macroblock *macroblock = &search->macroblock;
    const int column = block_column(block);
    const int row = block_row(block);
    const int first = first_line(plane_of_line(row));
    const uint8_t *above = row == first ? &search->surround.above.has_levels[column]
                                        : &macroblock->lengths[block_at(column, row - 1)];
    const uint8_t *left =
        column == first ? &search->surround.left.has_levels[row] : &macroblock->lengths[block - 1];
    macroblock->contexts[block] = (uint8_t)((*above > 0) + (*left > 0));
}

/* From the scores to `macroblock` and `canvas`. */
PORTABLE void adopt_modes(struct search *search)
{
    EACH_LANE (block)
        if (block < BLOCKS)
            adopt_levels(search, splits_better(search), block);
    EACH_LANE (block) {
        if (block < PIXEL_BLOCKS && (block >= LUMA_BLOCKS || !search->macroblock.split))
            paint_block(search, block);
        if (block < BLOCKS)
            note_context(search, block);
    }
}
