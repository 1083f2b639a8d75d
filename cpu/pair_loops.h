/*
 * The loops of pairs.h, for vectors of any width. A file that includes this first defines
 *
 *   TARGET       the attributes that select its instructions;
 *   VECTOR_ROWS  how many 32-bit words a vector holds: 4, or 8 as two halves of 4.
 *
 * Every shuffle stays inside a half, since that is what AVX2 does in one instruction.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "cpu/pairs.h"
#include "cpu/steps.h"
#include "ops/pixel/taps.h"

enum {
    LINE = 2 * LANES /* How many int16 there are in LANES pairs. */
};

typedef uint32_t words __attribute__((vector_size(4 * VECTOR_ROWS), may_alias));
typedef uint16_t samples __attribute__((vector_size(4 * VECTOR_ROWS)));
typedef uint8_t bytes __attribute__((vector_size(4 * VECTOR_ROWS)));

/* Indices for a shuffle. Each is written for a vector of one half, and repeated for a second. */
#if VECTOR_ROWS == 4
#define BYTE_INDICES(order)      order(0)
#define WORD_INDICES(a, b, c, d) a, b, c, d
#else
#define BYTE_INDICES(order) order(0), order(16)
#define WORD(i, half)       ((i) % 4 + (i) / 4 * 8 + (half))
#define WORD_INDICES(a, b, c, d)                                                                   \
    WORD(a, 0), WORD(b, 0), WORD(c, 0), WORD(d, 0), WORD(a, 4), WORD(b, 4), WORD(c, 4), WORD(d, 4)
#endif

/* A word of one channel, from pixels 0, 2, 1 and 3. Its even bytes are the first pair. */
#define CHANNEL(at, step) (at), (at) + 2 * (step), (at) + (step), (at) + 3 * (step)
#define ORDER_1(at)                                                                                \
    CHANNEL(at, 1), CHANNEL((at) + 4, 1), CHANNEL((at) + 8, 1), CHANNEL((at) + 12, 1)
#define ORDER_2(at) CHANNEL(at, 2), CHANNEL((at) + 1, 2), CHANNEL((at) + 8, 2), CHANNEL((at) + 9, 2)
#define ORDER_3(at) CHANNEL(at, 3), CHANNEL((at) + 1, 3), CHANNEL((at) + 2, 3), CHANNEL(at, 0)
#define ORDER_4(at) CHANNEL(at, 4), CHANNEL((at) + 1, 4), CHANNEL((at) + 2, 4), CHANNEL((at) + 3, 4)

TARGET static inline words words_by_channel(bytes row, int channels)
{
    if (channels == 1)
        return (words)__builtin_shufflevector(row, row, BYTE_INDICES(ORDER_1));
    if (channels == 2)
        return (words)__builtin_shufflevector(row, row, BYTE_INDICES(ORDER_2));
    if (channels == 3)
        return (words)__builtin_shufflevector(row, row, BYTE_INDICES(ORDER_3));
    return (words)__builtin_shufflevector(row, row, BYTE_INDICES(ORDER_4));
}

/* Sixteen bytes of a row, and in a second half those of the row that lies four further down. */
TARGET static inline words load_halves(const void *row, const void *fourth_below)
{
#if VECTOR_ROWS == 4
    (void)fourth_below;
    words loaded;
    memcpy(&loaded, row, sizeof loaded);
    return loaded;
#else
    return (words)_mm256_loadu2_m128i(fourth_below, row);
#endif
}

TARGET static inline void transpose_words(const words *rows, words *columns)
{
    words mixed[2][2];
    for (size_t i = 0; i < 2; i++) {
        const words upper = rows[2 * i], lower = rows[2 * i + 1];
        mixed[0][i] = __builtin_shufflevector(upper, lower, WORD_INDICES(0, 4, 1, 5));
        mixed[1][i] = __builtin_shufflevector(upper, lower, WORD_INDICES(2, 6, 3, 7));
    }
    for (size_t i = 0; i < 2; i++) {
        const words upper = mixed[i][0], lower = mixed[i][1];
        columns[2 * i] = __builtin_shufflevector(upper, lower, WORD_INDICES(0, 1, 4, 5));
        columns[2 * i + 1] = __builtin_shufflevector(upper, lower, WORD_INDICES(2, 3, 6, 7));
    }
}

TARGET static inline samples pair_of_words(words pixels, bool second)
{
    return second == (BYTE_ORDER == LITTLE_ENDIAN) ? (samples)pixels >> 8 : (samples)pixels & 255;
}

/* Takes the whole fours of pixels among PAIR_READ bytes of VECTOR_ROWS rows. */
TARGET static inline void pair_block(const uint8_t *const *rows, size_t offset, int16_t *lines,
                                     int channels)
{
    words by_row[4], by_column[4];
    for (int y = 0; y < 4; y++) {
        const words row = load_halves(rows[y] + offset, rows[y + VECTOR_ROWS - 4] + offset);
        by_row[y] = words_by_channel((bytes)row, channels);
    }
    transpose_words(by_row, by_column);

    const int count = 4 / channels * 2 * channels;
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        const int c = i % channels, second = i / channels % 2;
        const words *pixels = by_column + i / (2 * channels) * channels;
        samples pairs = pair_of_words(pixels[c], second);
        if (channels_have_alpha(channels)) {
            const samples alpha = pair_of_words(pixels[channels - 1], second);
            pairs = (c < channels - 1 ? pairs * alpha : 255 * alpha) - (uint16_t)BIAS;
        }
        *(words *)(lines + i * LINE) = (words)pairs;
    }
}

/* Sixteen rows at a time fill whole cache lines. */
TARGET static inline void pair_blocks(const uint8_t *const *rows, int count, int16_t *lines,
                                      int channels)
{
    const size_t step = channels == 3 ? 12 : PAIR_READ;
    for (int top = 0; top < LANES; top += 16) {
        for (size_t at = 0; at < (size_t)count * (size_t)channels; at += step) {
#pragma GCC unroll 4
            for (int y = 0; y < 16; y += VECTOR_ROWS)
                pair_block(rows + top + y, at, lines + at * LANES + 2 * (top + y), channels);
        }
    }
}

TARGET static inline void transpose_blocks(const int16_t *from, size_t from_stride, int rows,
                                           int columns, int16_t *to, size_t to_stride)
{
    for (size_t column = 0; column < (size_t)columns; column += 4) {
        for (size_t row = 0; row < (size_t)rows; row += VECTOR_ROWS) {
            const int16_t *corner = from + row * from_stride + 2 * column;
            words by_row[4], by_column[4];
            for (size_t i = 0; i < 4; i++)
                by_row[i] = load_halves(corner + i * from_stride,
                                        corner + (i + VECTOR_ROWS - 4) * from_stride);
            transpose_words(by_row, by_column);
            for (size_t i = 0; i < 4; i++)
                *(words *)(to + (column + i) * to_stride + 2 * row) = by_column[i];
        }
    }
}
