/* From a block's coefficients to its samples in a plane. */
#pragma once

#include "codec/jpeg/reduce.h"
#include "gpu/codec/jpeg/decoding.h"
#include "gpu/intrinsics.h"

PORTABLE bool within_dct_range(const int values[64])
{
    uint32_t bits = 0;
    UNROLLED
    for (int i = 0; i < 64; i++)
        bits |= (uint32_t)values[i] + DCT_RANGE;
    return bits < 2 * DCT_RANGE;
}

/* The quantised coefficients, by rows. */
PORTABLE void load_block(const struct jpeg_decoding *decoding, int index, int values[64])
{
    struct block block = decoding->blocks[index];
    block.coefficients[0] = (int16_t)decoding->dc[index];
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = block.coefficients[zigzag(i / 8, i % 8)];
}

/* Leaves the samples, centred on 0, with SAMPLE_FRACTION_BITS of fraction. */
PORTABLE bool transform_block(const struct plane *plane, int size, int values[64])
{
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = size_keeps_coefficient(size, i) ? values[i] * plane->quantizers[i] : 0;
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

/* The mean of the samples that a reduced one covers. */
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

/* A constant `span_bits` keeps `values` in registers, and leaves out the dropped frequencies. */
PORTABLE void finish_block(const struct jpeg_decoding *decoding, const struct plane *plane, int x,
                           int y, int span_bits, int values[64])
{
    const int size = 8 >> span_bits;
    if (transform_block(plane, size, values))
        store_block(values, plane->image, x * size, y * size, span_bits);
    else
        *decoding->rejected = 1;
}

PORTABLE bool decoding_is_reduced(const struct jpeg_decoding *decoding)
{
    return decoding->planes[0].block_size < 8;
}

/*
 * Makes the samples of one of a component's plane_blocks(), counted by rows. `reduced` is
 * decoding_is_reduced(), which a kernel passes as a constant.
 */
PORTABLE void reconstruct_block(const struct jpeg_decoding *decoding, int component, int number,
                                bool reduced)
{
    const struct plane *plane = &decoding->planes[component];
    const int x = number % plane_blocks_across(plane);
    const int y = number / plane_blocks_across(plane);

    const int index = block_index(&decoding->grid, component, x, y);
    const int size = reduced ? plane->block_size : 8;
    const struct coverage coverage =
        block_coverage(plane->stored_width, plane->stored_height, x, y);

    int values[64];
    load_block(decoding, index, values);
    if (padding_would_show(coverage, size))
        replace_padding(values, plane->quantizers, coverage, size);
    if (size == 8)
        finish_block(decoding, plane, x, y, 0, values);
    else if (size == 4)
        finish_block(decoding, plane, x, y, 1, values);
    else
        finish_block(decoding, plane, x, y, 2, values);
}
