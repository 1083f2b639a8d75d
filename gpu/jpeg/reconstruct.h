/* From coefficients to pixels: the inverse transform, chroma enlargement and colour conversion. */
#pragma once

#include "gpu/intrinsics.h"
#include "gpu/jpeg/dct.h"
#include "gpu/jpeg/decoding.h"

enum {
    /* No picture needs more. Beyond it, libjpeg-turbo's 16-bit vector code wraps around. */
    DCT_RANGE = 1 << 14,
    SAMPLE_FRACTION_BITS = DCT_BITS + DCT_GUARD_BITS + 3,
    RUN_PIXELS = 8,
};

PORTABLE bool within_dct_range(const int values[64])
{
    uint32_t bits = 0;
    UNROLLED
    for (int i = 0; i < 64; i++)
        bits |= (uint32_t)values[i] + DCT_RANGE;
    return bits < 2 * DCT_RANGE;
}

/* Leaves the samples, centred on 0, with SAMPLE_FRACTION_BITS of fraction. */
PORTABLE bool transform_block(const struct decoding *decoding, const struct plane *plane, int index,
                              int values[64])
{
    struct block block = decoding->blocks[index];
    block.coefficients[0] = (int16_t)decoding->dc[index];
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = block.coefficients[zigzag(i / 8, i % 8)] * plane->quantizers[i];
    if (!within_dct_range(values))
        return false;

    UNROLLED
    for (int column = 0; column < 8; column++)
        dct_inverse(&values[column], 8);
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = descale(values[i], DCT_BITS - DCT_GUARD_BITS);
    if (!within_dct_range(values))
        return false;

    UNROLLED
    for (int row = 0; row < 64; row += 8)
        dct_inverse(&values[row], 1);
    return true;
}

/* A reduced sample is the mean of those that it covers, as in libjpeg-turbo. */
PORTABLE int block_sample(const int values[64], int x, int y, int span_bits)
{
    const int span = 1 << span_bits;
    int mean = 128 << SAMPLE_FRACTION_BITS;
    UNROLLED
    for (int i = 0; i < span * span; i++)
        mean += values[(y * span + i / span) * 8 + x * span + i % span] >> 2 * span_bits;
    return descale(mean, SAMPLE_FRACTION_BITS);
}

/* The end of a row is padded, so only the rows need a check. */
PORTABLE void store_block(const int values[64], struct image image, int left, int top,
                          int span_bits)
{
    const int size = 8 >> span_bits;
    UNROLLED
    for (int y = 0; y < size; y++) {
        int row[8] = {0};
        UNROLLED
        for (int x = 0; x < size; x++)
            row[x] = block_sample(values, x, y, span_bits);
        const uint64_t samples = pack_eight_clamped(row);
        if (top + y >= image.height)
            return;
        uint8_t *out = image_row(image, top + y) + left;
        if (size == 8)
            *(uint64_t *)out = samples;
        else if (size == 4)
            *(uint32_t *)out = (uint32_t)samples;
        else
            *(uint16_t *)out = (uint16_t)samples;
    }
}

PORTABLE int plane_blocks_across(const struct plane *plane)
{
    return divide_up(plane->image.width, plane->block_size);
}

PORTABLE int plane_blocks(const struct plane *plane)
{
    return plane_blocks_across(plane) * divide_up(plane->image.height, plane->block_size);
}

/* Makes the samples of one of a component's plane_blocks(), counted by rows. */
PORTABLE void reconstruct_block(const struct decoding *decoding, int component, int number)
{
    const struct grid *grid = &decoding->grid;
    const struct plane *plane = &decoding->planes[component];
    const int x = number % plane_blocks_across(plane);
    const int y = number / plane_blocks_across(plane);

    const int wide = component == 0 && grid->luma_across == 2;
    const int tall = component == 0 && grid->luma_down == 2;
    const int mcu = (y >> tall) * grid->mcus_across + (x >> wide);
    const int slot = component == 0 ? (y & tall) * grid->luma_across + (x & wide)
                                    : grid->luma_slots + component - 1;

    const int index = mcu * grid->slots + slot;
    const int size = plane->block_size;
    if (size == 1) {
        const int dc = (int16_t)decoding->dc[index] * plane->quantizers[0];
        image_row(plane->image, y)[x] = clamp_byte(descale(dc, 3) + 128);
        return;
    }

    /* Constant spans keep `values` in registers. */
    int values[64];
    if (!transform_block(decoding, plane, index, values))
        *decoding->rejected = 1;
    else if (size == 8)
        store_block(values, plane->image, x * size, y * size, 0);
    else if (size == 4)
        store_block(values, plane->image, x * size, y * size, 1);
    else
        store_block(values, plane->image, x * size, y * size, 2);
}

/* Chroma with a sample for every column. `near` and `far` are the run's place in two rows. */
PORTABLE void blend_chroma_rows(const uint8_t *near, const uint8_t *far, int y,
                                int chroma[RUN_PIXELS])
{
    const uint64_t nears = *(const uint64_t *)near;
    const uint64_t fars = *(const uint64_t *)far;
    UNROLLED
    for (int i = 0; i < RUN_PIXELS; i++) {
        const uint32_t samples =
            pick_bytes((uint32_t)(nears >> i / 4 * 32), (uint32_t)(fars >> i / 4 * 32),
                       i & 2 ? 0x7362 : 0x5140);
        chroma[i] = dot_bytes(samples, i % 2 ? 0x01030000 : 0x0103, 1 + (y & 1) - 4 * 128) >> 2;
    }
}

/* Chroma with a sample for every two columns. The run's are `first` and the next three. */
PORTABLE void widen_chroma(const struct decoding *decoding, const uint8_t *near, const uint8_t *far,
                           int first, int last, int chroma[RUN_PIXELS])
{
    /* Beyond either end of the row, its edge sample repeats. */
    const uint32_t in_row = (uint32_t)(0x3210221011100000 >> 16 * min_int(last - first, 3));
    const uint32_t nears = pick_bytes(*(const uint32_t *)(near + first), 0, in_row);
    const uint32_t fars = pick_bytes(*(const uint32_t *)(far + first), 0, in_row);
    const int left = max_int(first - 1, 0);
    const int right = min_int(first + 4, last);

    /* Each square holds two neighbours from the near row, then those from the far row. */
    uint32_t squares[5];
    UNROLLED
    for (int i = 0; i < 3; i++)
        squares[i + 1] = pick_bytes(nears, fars, 0x5410 + 0x1111 * i);
    squares[0] = pick_bytes(near[left] + 256U * far[left], squares[1], 0x6140);
    squares[4] = pick_bytes(near[right] + 256U * far[right], squares[3], 0x1705);

    const bool tall = decoding->chroma_down == 2;
    const uint32_t weights[2] = {decoding->interpolate ? 0x03010903U : 0x1000U,
                                 decoding->interpolate ? 0x01030309U : 0x0010U};
    const int rounding[2] = {tall ? 8 : 4, tall ? 7 : 8};
    UNROLLED
    for (int i = 0; i < RUN_PIXELS; i++)
        chroma[i] =
            dot_bytes(squares[(i + 1) / 2], weights[i % 2], rounding[i % 2] - 16 * 128) >> 4;
}

/*
 * One chroma component for the run of pixels at `x`, `y`, centred on 0. Interpolation weighs the
 * nearer sample 3 to 1 in each direction, with libjpeg-turbo's alternating rounding.
 */
PORTABLE void enlarge_chroma(const struct decoding *decoding, const uint8_t *samples, int x, int y,
                             int chroma[RUN_PIXELS])
{
    const struct image plane = decoding->planes[1].image; /* Cr's has the same shape. */
    const bool tall = decoding->chroma_down == 2;
    const int row = y >> tall;
    const int step = tall && decoding->interpolate ? (y & 1) * 2 - 1 : 0;
    const uint8_t *near = samples + plane.stride * (size_t)row;
    const uint8_t *far =
        samples + plane.stride * (size_t)clamp_int(row + step, 0, plane.height - 1);
    if (decoding->chroma_across == 1)
        blend_chroma_rows(near + x, far + x, y, chroma);
    else
        widen_chroma(decoding, near, far, x >> 1, plane.width - 1, chroma);
}

/* Makes the RGB pixels of one run, by JFIF's formulas in 16 bits. `x` is a multiple of the run. */
PORTABLE void reconstruct_run(const struct decoding *decoding, int x, int y)
{
    const uint64_t lumas = *(const uint64_t *)(image_row(decoding->planes[0].image, y) + x);
    int blues[RUN_PIXELS];
    int reds[RUN_PIXELS];
    enlarge_chroma(decoding, decoding->planes[1].image.pixels, x, y, blues);
    enlarge_chroma(decoding, decoding->planes[2].image.pixels, x, y, reds);

    int rgb[RUN_PIXELS * 3];
    UNROLLED
    for (int i = 0; i < RUN_PIXELS; i++) {
        /* Luma times 65536, and a half for rounding. */
        const int luma =
            (int)pick_bytes((uint32_t)(lumas >> i / 4 * 32), 0x8000, 0x4054 + i % 4 * 0x100);
        rgb[3 * i] = (luma + 91881 * reds[i]) >> 16;
        rgb[3 * i + 1] = (luma - 22554 * blues[i] - 46802 * reds[i]) >> 16;
        rgb[3 * i + 2] = (luma + 116130 * blues[i]) >> 16;
    }

    uint8_t *out = image_row(decoding->image, y) + 3 * x;
    UNROLLED
    for (int i = 0; i < 3 * RUN_PIXELS; i += 8)
        if (3 * x + i < 3 * decoding->image.width)
            *(uint64_t *)(out + i) = pack_eight_clamped(&rgb[i]);
}
