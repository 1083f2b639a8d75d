/* From coefficients to pixels: the inverse transform, chroma enlargement and colour conversion. */
#pragma once

#include "gpu/jpeg/dct.h"
#include "gpu/jpeg/decoding.h"

enum {
    /* No picture needs more. Beyond it, libjpeg-turbo's 16-bit vector code wraps around. */
    DCT_RANGE = 1 << 14,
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

/* Leaves the samples, centred on 0, with a fraction of DCT_BITS + DCT_GUARD_BITS + 3 bits. */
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
PORTABLE uint32_t block_sample(const int values[64], int x, int y, int span_bits)
{
    const int span = 1 << span_bits;
    int mean = 0;
    UNROLLED
    for (int i = 0; i < span * span; i++)
        mean += values[(y * span + i / span) * 8 + x * span + i % span] >> 2 * span_bits;
    return clamp_byte(descale(mean, DCT_BITS + DCT_GUARD_BITS + 3) + 128);
}

/* The end of a row is padded, so only the rows need a check. */
PORTABLE void store_block(const int values[64], struct image image, int left, int top,
                          int span_bits)
{
    const int size = 8 >> span_bits;
    UNROLLED
    for (int y = 0; y < size; y++) {
        uint64_t samples = 0;
        UNROLLED
        for (int x = 0; x < size; x++)
            samples |= (uint64_t)block_sample(values, x, y, span_bits) << 8 * x;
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

PORTABLE int byte_of(uint64_t bytes, int index)
{
    return (int)(bytes >> 8 * index & 0xFF);
}

/*
 * One chroma component for the run of pixels at `x`, `y`, centred on 0. Interpolation weighs the
 * nearer sample 3 to 1 in each direction, with libjpeg-turbo's alternating rounding.
 */
PORTABLE void enlarge_chroma(const struct decoding *decoding, struct image plane, int x, int y,
                             int chroma[RUN_PIXELS])
{
    const bool tall = decoding->chroma_down == 2;
    const bool blend_rows = tall && decoding->interpolate;
    const int row = y >> tall;
    const int other_row = blend_rows ? clamp_int(row + (y & 1) * 2 - 1, 0, plane.height - 1) : row;
    const uint8_t *near = image_row(plane, row);
    const uint8_t *far = image_row(plane, other_row);

    if (decoding->chroma_across == 1) {
        const uint64_t nears = *(const uint64_t *)(near + x);
        const uint64_t fars = *(const uint64_t *)(far + x);
        UNROLLED
        for (int i = 0; i < RUN_PIXELS; i++)
            chroma[i] = (3 * byte_of(nears, i) + byte_of(fars, i) + 1 + (y & 1) - 512) >> 2;
        return;
    }

    const int first = x / 2;
    const int left = max_int(first - 1, 0);
    const int right = min_int(first + 4, plane.width - 1);
    const uint32_t nears = *(const uint32_t *)(near + first);
    const uint32_t fars = *(const uint32_t *)(far + first);
    int columns[6];
    columns[0] = 3 * near[left] + far[left];
    columns[5] = 3 * near[right] + far[right];
    UNROLLED
    for (int i = 0; i < 4; i++)
        columns[i + 1] = first + i < right ? 3 * byte_of(nears, i) + byte_of(fars, i) : columns[5];

    const int near_weight = decoding->interpolate ? 3 : 4;
    UNROLLED
    for (int i = 0; i < RUN_PIXELS; i++) {
        const int rounding = i % 2 ? (tall ? 7 : 8) : (tall ? 8 : 4);
        chroma[i] = (near_weight * columns[i / 2 + 1] +
                     (4 - near_weight) * columns[i / 2 + i % 2 * 2] + rounding - 2048) >>
                    4;
    }
}

/* Makes the RGB pixels of one run, by JFIF's formulas in 16 bits. `x` is a multiple of the run. */
PORTABLE void reconstruct_run(const struct decoding *decoding, int x, int y)
{
    const uint64_t lumas = *(const uint64_t *)(image_row(decoding->planes[0].image, y) + x);
    int blues[RUN_PIXELS];
    int reds[RUN_PIXELS];
    enlarge_chroma(decoding, decoding->planes[1].image, x, y, blues);
    enlarge_chroma(decoding, decoding->planes[2].image, x, y, reds);

    uint64_t packed[3] = {0, 0, 0};
    UNROLLED
    for (int i = 0; i < RUN_PIXELS; i++) {
        const int luma = byte_of(lumas, i) * 65536 + 32768;
        const int rgb[3] = {luma + 91881 * reds[i], luma - 22554 * blues[i] - 46802 * reds[i],
                            luma + 116130 * blues[i]};
        UNROLLED
        for (int c = 0; c < 3; c++)
            packed[(3 * i + c) / 8] |= (uint64_t)clamp_byte(rgb[c] >> 16) << (3 * i + c) % 8 * 8;
    }

    uint64_t *out = (uint64_t *)image_row(decoding->image, y);
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const size_t word = (size_t)x / 8 * 3 + (size_t)i;
        if (word < decoding->image.stride / 8)
            out[word] = packed[i];
    }
}
