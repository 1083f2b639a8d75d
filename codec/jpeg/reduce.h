/*
 * Decoding at a reduced scale, where a block becomes `size` samples a side: 2 or 4.
 *
 * A reduced sample is the mean of those that it covers, as in libjpeg-turbo. That alone has two
 * faults, and every decoder corrects both in the block's coefficients:
 *
 * - Frequencies from `size` up cannot be shown, and would fold into moire. They are dropped.
 * - A block on the right or bottom edge holds padding, which an encoder may fill with anything. It
 *   would show as a line, so it is replaced by the image's last column or row.
 */
#pragma once

#include "codec/jpeg/dct.h"

enum {
    MAX_REDUCED_SIZE = 4
};

/* `index` counts a block's coefficients by rows. */
PORTABLE bool size_keeps_coefficient(int size, int index)
{
    return index % 8 < size && index / 8 < size;
}

/* How many of a block's columns and rows lie inside the image: 1 to 8. */
struct coverage {
    int columns, rows;
};

/* Of the block in column `x` and row `y` of a component with `width` by `height` samples. */
PORTABLE struct coverage block_coverage(int width, int height, int x, int y)
{
    const struct coverage coverage = {min_int(width - 8 * x, 8), min_int(height - 8 * y, 8)};
    return coverage;
}

PORTABLE bool padding_would_show(struct coverage coverage, int size)
{
    return size < 8 && (coverage.columns < 8 || coverage.rows < 8);
}

/* Changes eight frequencies, `step` apart, so that the last of `count` samples fills the rest. */
PORTABLE void repeat_last_sample(int *v, ptrdiff_t step, int count)
{
    /* No picture goes beyond the bounds here. They keep a flawed file from overflowing. */
    UNROLLED
    for (int i = 0; i < 8; i++)
        v[i * step] = clamp_int(v[i * step], -DCT_RANGE, DCT_RANGE);
    dct_inverse(v, step);
    int sample = 0;
    UNROLLED
    for (int i = 0; i < 8; i++) {
        if (i < count)
            sample = clamp_int(descale(v[i * step], DCT_BITS), -DCT_RANGE / 4, DCT_RANGE / 4);
        v[i * step] = sample;
    }
    dct_forward(v, step, DCT_BITS + 3); /* The two transforms together gain 8. */
}

/*
 * `values` are quantised coefficients, by rows. Only those that `size` keeps are valid afterwards.
 */
PORTABLE void replace_padding(int values[64], const uint16_t quantizers[64],
                              struct coverage coverage, int size)
{
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] *= quantizers[i];
    UNROLLED
    for (int row = 0; row < 8; row++)
        if (coverage.columns < 8 && (row < size || coverage.rows < 8))
            repeat_last_sample(&values[8 * row], 1, coverage.columns);
    UNROLLED
    for (int column = 0; column < MAX_REDUCED_SIZE; column++)
        if (coverage.rows < 8 && column < size)
            repeat_last_sample(&values[column], 8, coverage.rows);
    UNROLLED
    for (int row = 0; row < MAX_REDUCED_SIZE; row++) {
        UNROLLED
        for (int column = 0; column < MAX_REDUCED_SIZE; column++) {
            const int i = 8 * row + column;
            const int quantizer = max_int(quantizers[i], 1);
            if (row < size && column < size)
                values[i] = (values[i] + (values[i] < 0 ? -quantizer : quantizer) / 2) / quantizer;
        }
    }
}
