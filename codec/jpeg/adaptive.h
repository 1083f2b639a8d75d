/*
 * Adaptive quantisation, for effort=best: from a block's pixels to its coefficients.
 *
 * A JPEG has one quantisation table for all the blocks of a component, so what adapts is the
 * rounding. A coefficient is rounded towards zero where the bits that this saves are worth more
 * than the error that it adds, and a bit is worth more where contrast hides errors.
 *
 * No block depends on another, and every float operation is one that IEEE 754 defines exactly, so
 * the GPU, with a thread for each block, gets the same coefficients as the host.
 */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "codec/jpeg/dct.h"
#include "codec/jpeg/grid.h"
#include "codec/jpeg/huffman.h"
#include "codec/jpeg/ycbcr.h"

enum {
    /* Samples keep the bits of fraction that the transform has room for. */
    SAMPLE_UNIT = 1 << DCT_GUARD_BITS,
    /* Until it is rounded, a coefficient is counted in these parts of its quantisation step. */
    STEP_PARTS = 32,
    MAX_AC_LEVEL = 1023,
    MASKING_FLOOR = 25, /* A variance below this hides little. */
    MAX_CONTRAST = 48   /* More occurs in text and fine patterns, whose strokes must survive. */
};

/* All that the blocks of one component have in common. */
struct adaptive_tables {
    int across, down;             /* The pixels under a sample. */
    int color_weights[3];         /* Of red, green and blue, from ycbcr.h. */
    int center;                   /* The level shift. */
    alignas(16) float scales[64]; /* From the transform's results to STEP_PARTS. By rows. */
    uint8_t lengths[256];         /* Of each AC symbol's code in the standard Huffman table. */
    /* The squared error in STEP_PARTS that is worth a bit: always, and per level of contrast. */
    float bit_price, bit_price_per_contrast;
};

/* Past the image, the last column and the last row of pixels repeat. */
PORTABLE void sample_block(const struct adaptive_tables *tables, struct image image, int left,
                           int top, int across, int down, int samples[64])
{
    const int *weights = tables->color_weights;
    const int next = image.channels / 3; /* A gray pixel is its own green and blue. */
    const int bits = 16 - DCT_GUARD_BITS + across / 2 + down / 2;
    UNROLLED
    for (int row = 0; row < 8; row++) {
        UNROLLED
        for (int column = 0; column < 8; column++) {
            int sum = 0;
            UNROLLED
            for (int i = 0; i < across * down; i++) {
                const int x = min_int((left + column) * across + i % across, image.width - 1);
                const int y = min_int((top + row) * down + i / across, image.height - 1);
                const uint8_t *pixel = image_row(image, y) + x * image.channels;
                sum +=
                    weights[0] * pixel[0] + weights[1] * pixel[next] + weights[2] * pixel[2 * next];
            }
            samples[8 * row + column] = descale(sum, bits) - tables->center;
        }
    }
}

/*
 * The geometric mean of the standard deviations of a block's quarters, in levels. One flat quarter
 * keeps it low, because ringing shows beside an edge.
 */
PORTABLE float block_contrast(const int samples[64])
{
    float product = 1;
    UNROLLED
    for (int quarter = 0; quarter < 4; quarter++) {
        const int *corner = &samples[quarter / 2 * 32 + quarter % 2 * 4];
        int sum = 0;
        int squares = 0;
        UNROLLED
        for (int i = 0; i < 16; i++) {
            const int sample = corner[i / 4 * 8 + i % 4];
            sum += sample;
            squares += sample * sample;
        }
        const int variance = (16 * squares - sum * sum) / (256 * SAMPLE_UNIT * SAMPLE_UNIT);
        product *= (float)(variance + MASKING_FLOOR);
    }
    return clamp_float(sqrtf(sqrtf(sqrtf(product))), 0, MAX_CONTRAST);
}

PORTABLE int nearest_level(int parts)
{
    return (abs(parts) + STEP_PARTS / 2) / STEP_PARTS;
}

/* The bits of a run of zeros and the `level` after it. A level of 0 stands for the block's end. */
PORTABLE int run_bits(const uint8_t lengths[256], int zeros, int level)
{
    if (level == 0)
        return zeros > 0 ? lengths[END_OF_BLOCK] : 0;
    int size = 1;
    while (level >> size)
        size++;
    return (zeros >> 4) * lengths[SIXTEEN_ZEROS] + lengths[(zeros & 15) << 4 | size] + size;
}

/* Clears the run before `place` that rounds to zero anyway, and returns the place before that. */
PORTABLE int clear_before(int16_t coefficients[64], int place)
{
    while (--place > 0 && nearest_level(coefficients[place]) == 0)
        coefficients[place] = 0;
    return place;
}

/*
 * Rounds the AC coefficients from STEP_PARTS to levels, last first. Each becomes the nearest level,
 * the one below it or zero, whichever costs least in error and bits. A full trellis search would
 * save only another 0.5%.
 */
PORTABLE void choose_levels(const uint8_t lengths[256], int price, int16_t coefficients[64])
{
    int next = 64; /* The first place that has been left nonzero so far. */
    int next_level = 0;
    for (int place = clear_before(coefficients, 64); place > 0;) {
        const int earlier = clear_before(coefficients, place);
        const int parts = abs(coefficients[place]);
        const int nearest = nearest_level(parts);
        const int later_bits = run_bits(lengths, next - place - 1, next_level);
        int least = parts * parts + price * run_bits(lengths, next - earlier - 1, next_level);
        int chosen = 0;
        for (int level = max_int(nearest - 1, 1); level <= nearest; level++) {
            const int error = parts - level * STEP_PARTS;
            const int bits = run_bits(lengths, place - earlier - 1, level) + later_bits;
            if (error * error + price * bits <= least) {
                least = error * error + price * bits;
                chosen = level;
            }
        }
        coefficients[place] = (int16_t)(coefficients[place] < 0 ? -chosen : chosen);
        next = chosen ? place : next;
        next_level = chosen ? chosen : next_level;
        place = earlier;
    }
}

/* Makes the coefficients, in zigzag order, of a component's block in column `x` and row `y`. */
PORTABLE void adaptive_quantize(const struct adaptive_tables *tables, struct image image, int x,
                                int y, int16_t coefficients[64])
{
    int values[64];
    /* Constant factors keep the sums in registers. */
    if (tables->down == 2)
        sample_block(tables, image, 8 * x, 8 * y, 2, 2, values);
    else if (tables->across == 2)
        sample_block(tables, image, 8 * x, 8 * y, 2, 1, values);
    else
        sample_block(tables, image, 8 * x, 8 * y, 1, 1, values);
    const float price = tables->bit_price + tables->bit_price_per_contrast * block_contrast(values);

    UNROLLED
    for (int row = 0; row < 64; row += 8)
        dct_forward(&values[row], 1, DCT_BITS);
    UNROLLED
    for (int column = 0; column < 8; column++)
        dct_forward(&values[column], 8, DCT_BITS + DCT_GUARD_BITS);

    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = (int)((float)values[i] * tables->scales[i]);
    const int dc = (values[0] < 0 ? -1 : 1) * nearest_level(values[0]);
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = clamp_int(values[i], -MAX_AC_LEVEL * STEP_PARTS, MAX_AC_LEVEL * STEP_PARTS);
    UNROLLED
    for (int row = 0; row < 8; row++) {
        UNROLLED
        for (int column = 0; column < 8; column++)
            coefficients[zigzag(row, column)] = (int16_t)values[8 * row + column];
    }
    coefficients[0] = (int16_t)dc;
    choose_levels(tables->lengths, (int)price, coefficients);
}
