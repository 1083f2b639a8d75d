/*
 * A strip: the run of MCUs that one thread block encodes, in shared memory.
 * Every step gives exactly what libjpeg-turbo's does, so both back ends write the same file.
 */
#pragma once

#include <stdlib.h>

#include "codec/jpeg/dct.h"
#include "codec/jpeg/ycbcr.h"
#include "gpu/codec/jpeg/encoding.h"
#include "gpu/codec/jpeg/symbols.h"

enum {
    STREAM_WORDS = STRIP_BLOCKS * MAX_CODED_BLOCK_BYTES / 4,
};

struct strip {
    struct coder_tables tables[2];
    /*
     * Samples by rows, and later coefficients in zigzag order. The two spare entries put
     * neighbouring blocks on different banks of shared memory.
     */
    alignas(16) int16_t blocks[STRIP_BLOCKS][66];
    uint32_t stream[STREAM_WORDS + 1];
    struct {
        uint16_t x, y;
    } mcus[STRIP_BLOCKS];
};

/* The scan's number for the strip's first MCU, which is there only for its DC values. */
PORTABLE int strip_first_mcu(const struct jpeg_encoding *encoding, int index)
{
    return index * encoding->strip_mcus - 1;
}

PORTABLE int strip_mcu_count(const struct jpeg_encoding *encoding, int index)
{
    return min_int(encoding->strip_mcus + 1,
                   encoding->grid.mcus - strip_first_mcu(encoding, index));
}

/* The first step, for each thread. */
PORTABLE void strip_clear(struct strip *strip, const struct jpeg_encoding *encoding, int index,
                          int thread)
{
    copy_share(strip->tables, encoding->tables, sizeof strip->tables, thread, STRIP_BLOCKS);
    for (int i = thread; i <= STREAM_WORDS; i += STRIP_BLOCKS)
        strip->stream[i] = 0;
    const int mcu = max_int(strip_first_mcu(encoding, index) + thread, 0);
    strip->mcus[thread].x = (uint16_t)(mcu % encoding->grid.mcus_across);
    strip->mcus[thread].y = (uint16_t)(mcu / encoding->grid.mcus_across);
}

/*
 * Converts the pixels under one chroma sample of an MCU.
 * Past the image, the last column of pixels and the last row of samples repeat.
 */
PORTABLE void sample_pixels(struct strip *strip, struct image image, int mcu, int place, int across,
                            int down)
{
    const int column = place % 8;
    const int row = place / 8;
    const int left = (strip->mcus[mcu].x * 8 + column) * across;
    const int wanted_top = (strip->mcus[mcu].y * 8 + row) * down;
    const int top = min_int(wanted_top, (image.height - 1) / down * down);
    const int luma_slots = across * down;
    int16_t(*blocks)[66] = &strip->blocks[(ptrdiff_t)mcu * (luma_slots + 2)];

    int blue = 0;
    int red = 0;
    int lumas[4];
    UNROLLED
    for (int i = 0; i < luma_slots; i++) {
        const uint8_t *pixel = image_row(image, min_int(top + i / across, image.height - 1)) +
                               (size_t)min_int(left + i % across, image.width - 1) * 3;
        const int r = pixel[0];
        const int g = pixel[1];
        const int b = pixel[2];
        lumas[i] = descale(Y_PER_RED * r + Y_PER_GREEN * g + Y_PER_BLUE * b, 16) - 128;
        blue += (CB_PER_BLUE * b + CB_PER_RED * r + CB_PER_GREEN * g + CHROMA_HALF) >> 16;
        red += (CR_PER_RED * r + CR_PER_GREEN * g + CR_PER_BLUE * b + CHROMA_HALF) >> 16;
    }
    UNROLLED
    for (int i = 0; i < luma_slots; i++) {
        const int x = column * across + i % across;
        const int y = row * down + i / across;
        const int luma = top < wanted_top ? lumas[luma_slots - across + i % across] : lumas[i];
        blocks[y / 8 * across + x / 8][y % 8 * 8 + x % 8] = (int16_t)luma;
    }

    const int shift = luma_slots / 2;
    const int rounding = mean_rounding(shift, column);
    blocks[luma_slots][place] = (int16_t)((blue + rounding) >> shift);
    blocks[luma_slots + 1][place] = (int16_t)((red + rounding) >> shift);
}

PORTABLE void sample_gray(struct strip *strip, struct image image, int mcu, int place)
{
    const int x = min_int(strip->mcus[mcu].x * 8 + place % 8, image.width - 1);
    const int y = min_int(strip->mcus[mcu].y * 8 + place / 8, image.height - 1);
    strip->blocks[mcu][place] = (int16_t)(image_row(image, y)[x] - 128);
}

PORTABLE void strip_sample(struct strip *strip, const struct jpeg_encoding *encoding, int index,
                           int thread)
{
    const int place = thread % 64;
    for (int mcu = thread / 64; mcu < strip_mcu_count(encoding, index); mcu += STRIP_BLOCKS / 64) {
        /* Constant factors keep the sums in registers. */
        if (encoding->image.channels == 1)
            sample_gray(strip, encoding->image, mcu, place);
        else if (encoding->grid.luma_down == 2)
            sample_pixels(strip, encoding->image, mcu, place, 2, 2);
        else if (encoding->grid.luma_across == 2)
            sample_pixels(strip, encoding->image, mcu, place, 2, 1);
        else
            sample_pixels(strip, encoding->image, mcu, place, 1, 1);
    }
}

/* One thread's block. */
struct coded_block {
    struct coder_tables *tables;
    int16_t *coefficients;
    uint32_t nonzero[2]; /* A bit for each AC coefficient. */
    int dc_difference;
    bool coded; /* It is neither in the strip's first MCU nor past the scan's end. */
};

PORTABLE bool holds_filler(const struct strip *strip, const struct jpeg_encoding *encoding,
                           int block)
{
    const struct grid *grid = &encoding->grid;
    const int mcu = block / grid->slots;
    return is_filler(grid, image_shape(encoding->image), strip->mcus[mcu].x, strip->mcus[mcu].y,
                     block % grid->slots);
}

PORTABLE struct coded_block
transform_samples(struct strip *strip, const struct jpeg_encoding *encoding, int index, int thread)
{
    const int mcu = thread / encoding->grid.slots;
    const bool in_scan = mcu < strip_mcu_count(encoding, index);
    struct coded_block block = {0};
    block.tables = &strip->tables[thread % encoding->grid.slots >= encoding->grid.luma_slots];
    block.coefficients = strip->blocks[thread];
    block.coded = in_scan && mcu > 0;
    if (!in_scan || holds_filler(strip, encoding, thread))
        return block;

    int values[64];
    UNROLLED
    for (int i = 0; i < 64; i++)
        values[i] = block.coefficients[i];
    UNROLLED
    for (int row = 0; row < 64; row += 8)
        dct_forward(&values[row], 1, DCT_BITS - DCT_GUARD_BITS);
    UNROLLED
    for (int column = 0; column < 8; column++)
        dct_forward(&values[column], 8, DCT_BITS + DCT_GUARD_BITS);

    UNROLLED
    for (int i = 0; i < 64; i++) {
        const int place = zigzag(i / 8, i % 8);
        const uint32_t rounded = (uint32_t)abs(values[i]) + block.tables->halves[i];
        const int magnitude = (int)((uint64_t)rounded * block.tables->reciprocals[i] >> 32);
        block.coefficients[place] = (int16_t)(values[i] < 0 ? -magnitude : magnitude);
        if (place > 0 && magnitude != 0)
            block.nonzero[place / 32] |= 1U << place % 32;
    }
    if (index == 0 && mcu == 0)
        block.coefficients[0] = 0; /* The first DC value of the scan is predicted from 0. */
    return block;
}

/* Call this once all blocks are transformed. A block outside the image repeats the DC before it. */
PORTABLE void predict_dc(const struct strip *strip, const struct jpeg_encoding *encoding,
                         int thread, struct coded_block *block)
{
    if (!block->coded || holds_filler(strip, encoding, thread))
        return;
    int previous = previous_in_component(&encoding->grid, thread);
    while (holds_filler(strip, encoding, previous))
        previous--;
    block->dc_difference = block->coefficients[0] - strip->blocks[previous][0];
}

/* Returns the bit after the block. With no strip it only counts. */
PORTABLE int put_block(const struct coded_block *block, struct strip *strip, int position)
{
    if (!block->coded)
        return position;
    struct bit_writer writer = {strip ? strip->stream : NULL, position, false};
    uint32_t *codes = block->tables->ac_codes;
    put_value(&writer, block->tables->dc_codes, 0, block->dc_difference);
    if (put_coefficients(&writer, codes, block->coefficients, block->nonzero, 0, 0) < 63)
        put_symbol(&writer, codes, END_OF_BLOCK, 0, 0);
    return writer.position;
}

/* Completes the stream's first byte and, in the last strip, its last. Returns the whole bytes. */
PORTABLE int close_stream(struct strip *strip, uint8_t earlier_bits, int end, bool is_last)
{
    *stream_byte(strip->stream, 0) |= earlier_bits;
    if (!is_last)
        return end / 8;
    *stream_byte(strip->stream, end / 8) |= (uint8_t)(0xFF >> end % 8);
    return divide_up(end, 8);
}

/* Copies one thread's share of the stream with a 0 after each 0xFF, or counts that if no `out`. */
PORTABLE int stuff_share(struct strip *strip, int size, int thread, uint8_t *out)
{
    const int share = divide_up(size, STRIP_BLOCKS);
    int count = 0;
    for (int i = thread * share; i < min_int((thread + 1) * share, size); i++) {
        const uint8_t byte = *stream_byte(strip->stream, i);
        if (out)
            out[count] = byte;
        if (out && byte == 0xFF)
            out[count + 1] = 0;
        count += byte == 0xFF ? 2 : 1;
    }
    return count;
}
