/*
 * From cells to pixels. Filters never mix a pixel's samples, so each sample gets a plane of its
 * own, and the planes are unfiltered side by side.
 */
#pragma once

#include "codec/png/filter.h"
#include "gpu/codec/png/decode/matches.h"

PORTABLE uint32_t *plane_row(const struct png_decoding *decoding, int plane, int y)
{
    return (uint32_t *)image_row(decoding->planes, plane * decoding->image.height + y);
}

/* Up to four inflated bytes, `step` apart. */
PORTABLE uint32_t inflated_word(const struct png_decoding *decoding, uint32_t offset, int step,
                                int count)
{
    uint32_t cells[4], word = 0;
    UNROLLED
    for (int i = 0; i < 4; i++)
        cells[i] = i < count ? decoding->cells[offset + (uint32_t)(i * step)] : CELL_LITERAL;
    UNROLLED
    for (int i = 0; i < 4; i++)
        word |= (trace_cell(decoding, offset + (uint32_t)(i * step), cells[i]) & 0xFF) << 8 * i;
    return word;
}

PORTABLE void split_share(struct adler *sums, const struct png_decoding *decoding, int y,
                          int thread)
{
    const int width = decoding->image.width, samples = decoding->samples;
    const uint32_t start = (uint32_t)y * (uint32_t)(1 + width * samples);
    struct adler_share share = {0, 0};
    if (thread == 0) {
        share.bytes = inflated_word(decoding, start, 0, 1);
        decoding->filters[y] = (uint8_t)share.bytes;
        if (share.bytes > PNG_FILTER_PAETH)
            *decoding->declined = 1;
    }
    for (int x = 4 * thread; x < (int)decoding->planes.stride; x += 4 * ROW_THREADS) {
        for (int plane = 0; plane < samples; plane++) {
            const int place = 1 + x * samples + plane;
            const uint32_t word =
                inflated_word(decoding, start + (uint32_t)place, samples, width - x);
            plane_row(decoding, plane, y)[x / 4] = word;
            adler_add_word(&share, word, place, samples);
        }
    }
    adler_add_share(sums, share, decoding->inflated_size - start);
}

/* Deals a row's bytes to the planes, and adds them to the checksum. */
PORTABLE void split_row(struct adler *sums, const struct png_decoding *decoding, int y)
{
    if (!decoding->progress->chained)
        return;
    FIRST_THREAD
    sums->bytes = sums->weighted = 0;
    EACH_THREAD (thread, ROW_THREADS)
        split_share(sums, decoding, y, thread);
    FIRST_THREAD
    adler_add_row(&decoding->progress->adler, *sums);
}

struct column_row {
    alignas(4 * COLUMN_WORDS) uint32_t words[COLUMN_WORDS];
} __attribute__((may_alias));

/* What a thread keeps as it goes down its column. */
struct column {
    struct column_row above, next; /* `next` is loaded a step early, to hide the wait. */
    int next_filter;
    int corner;
};

struct wavefront {
    uint32_t bounds[2];                  /* The band's first row, and that of the next band. */
    uint8_t edges[2][MAX_BLOCK_THREADS]; /* Each column's last byte, in even and in odd steps. */
};

/* Unfilters a row of a column, in place, and returns its last byte. */
PORTABLE int unfilter_bytes(struct column_row *row, struct column *column, int filter, int left)
{
    int corner = column->corner;
    column->corner = left;
    UNROLLED
    for (int i = 0; i < COLUMN_WORDS; i++) {
        uint32_t word = 0;
        UNROLLED
        for (int j = 0; j < 4; j++) {
            const int above = word_byte(column->above.words[i], j);
            left = (word_byte(row->words[i], j) + predict(filter, left, above, corner)) & 0xFF;
            corner = above;
            word |= (uint32_t)left << 8 * j;
        }
        row->words[i] = word;
    }
    column->above = *row;
    return left;
}

/* A band starts at a row that does not depend on the one above, so it may be long or empty. */
PORTABLE void find_band(struct wavefront *front, const struct png_decoding *decoding, int band)
{
    const int height = decoding->image.height, threads = unfilter_threads(decoding);
    FIRST_THREAD
    front->bounds[0] = front->bounds[1] = (uint32_t)height;
    EACH_THREAD (thread, threads) {
        for (int i = 0; i < 2; i++) {
            int y = (band + i) * BAND_ROWS + thread;
            while (y > 0 && y < height && decoding->filters[y] > PNG_FILTER_SUB)
                y += threads;
            lower_to(&front->bounds[i], (uint32_t)y);
        }
    }
}

/* Each column is one row behind the one to its left. */
PORTABLE void unfilter_band(struct wavefront *front, const struct png_decoding *decoding, int index)
{
    if (!decoding->progress->chained)
        return;
    find_band(front, decoding, index / decoding->samples);
    const int top = (int)front->bounds[0], bottom = (int)front->bounds[1];
    const int plane = index % decoding->samples;
    const int count = unfilter_columns(decoding);
    struct column columns[KEPT(MAX_BLOCK_THREADS)] = {{{{0}}, {{0}}, 0, 0}};
    for (int step = 0; top < bottom && step < bottom - top + count; step++) {
        EACH_THREAD (x, unfilter_threads(decoding)) {
            const int y = top + step - 1 - x;
            if (x >= count || y < top - 1 || y >= bottom)
                continue;
            struct column *column = &columns[OWN(x)];
            struct column_row row = column->next;
            const int filter = column->next_filter;
            if (y + 1 < bottom) {
                column->next = ((const struct column_row *)plane_row(decoding, plane, y + 1))[x];
                column->next_filter = decoding->filters[y + 1];
            }
            if (y < top)
                continue;
            const int left = x > 0 ? front->edges[~step & 1][x - 1] : 0;
            front->edges[step & 1][x] = (uint8_t)unfilter_bytes(&row, column, filter, left);
            ((struct column_row *)plane_row(decoding, plane, y))[x] = row;
        }
    }
}

struct palette {
    uint32_t pixels[256];
};

/* Writes the four pixels from `x` on. */
PORTABLE void join_pixels(const struct palette *palette, const struct png_decoding *decoding, int x,
                          int y, int channels)
{
    uint32_t samples[4], words[4] = {0, 0, 0, 0};
    UNROLLED
    for (int plane = 0; plane < 4; plane++)
        samples[plane] = plane < decoding->samples ? plane_row(decoding, plane, y)[x / 4] : 0;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        uint32_t pixel = 0;
        UNROLLED
        for (int c = 0; c < channels; c++)
            pixel |= (uint32_t)word_byte(samples[c], i) << 8 * c;
        if (decoding->looked_up)
            pixel = palette->pixels[pixel];
        else if (decoding->samples < channels && pixel != decoding->color_key)
            pixel |= 0xFFU << 24;
        UNROLLED
        for (int c = 0, place = i * channels; c < channels; c++, place++)
            words[place / 4] |= (uint32_t)word_byte(pixel, c) << place % 4 * 8;
    }
    UNROLLED
    for (int i = 0; i < channels; i++)
        if (x * channels + 4 * i < decoding->image.width * channels)
            ((uint32_t *)image_row(decoding->image, y))[x / 4 * channels + i] = words[i];
}

/* The first row also checks the checksum. */
PORTABLE void join_row(struct palette *palette, const struct png_decoding *decoding, int y)
{
    if (!decoding->progress->chained)
        return;
    EACH_THREAD (thread, ROW_THREADS) {
        for (int i = thread; decoding->looked_up && i < 256; i += ROW_THREADS)
            palette->pixels[i] = decoding->palette[i];
        if (y == 0 && thread == 0 &&
            pick_bytes(peek_bits(decoding->stream, stream_end(decoding)), 0, 0x0123) !=
                adler_checksum(decoding->progress->adler, decoding->inflated_size))
            *decoding->declined = 1;
    }
    EACH_THREAD (thread, ROW_THREADS) {
        /* Unrolled, so that each copy knows its channels. */
        UNROLLED
        for (int channels = 1; channels <= 4; channels++) {
            if (channels != decoding->image.channels)
                continue;
            for (int x = 4 * thread; x < decoding->image.width; x += 4 * ROW_THREADS)
                join_pixels(palette, decoding, x, y, channels);
        }
    }
}
