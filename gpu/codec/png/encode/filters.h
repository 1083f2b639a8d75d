/* The encoder's first kernels: they choose a method from a sample of the rows, and filter them. */
#pragma once

#include "codec/png/filter.h"
#include "gpu/codec/png/encode/encoding.h"

enum {
    LEAST_JUMP = 16 /* Levels. */
};

/* Without a search, only runs of one byte become matches. */
enum method {
    METHOD_LINE_WORK, /* No filter, and no search. */
    METHOD_GRAINY,    /* The best filter for each row, and no search. */
    METHOD_DRAWING,   /* No filter, which would hide that pixels repeat, and a search. */
    METHOD_SMOOTH     /* Sub, which keeps what repeats from row to row, and a search. */
};

PORTABLE bool method_searches(enum method method)
{
    return method == METHOD_DRAWING || method == METHOD_SMOOTH;
}

/*
 * The kinds of picture are those of the host's writer, codec/png/deflate.c. Wherever that searches
 * for matches, so must this, or its files would be much larger.
 */
PORTABLE enum method choose_method(const struct png_encoding *encoding)
{
    const struct traits traits = encoding->totals->traits;
    const int channels = encoding->image.channels;
    if (channels == 1 && traits.rows_with_grays == 0 && traits.repeated_rows < SAMPLED_ROWS / 4)
        return METHOD_LINE_WORK;
    if (traits.same_as_left > traits.samples / 2)
        return METHOD_DRAWING;
    /*
     * Scaled text repeats as few pixels as a photo on a white ground, but the others differ more.
     */
    const uint32_t changes = traits.samples - traits.same_as_left;
    if (traits.same_as_left > traits.samples / 6 && traits.jumps > changes / 4) {
        const bool is_text =
            traits.jumps > changes / 3 || traits.same_as_left > traits.samples / 5 * 2;
        return is_text ? METHOD_DRAWING : METHOD_SMOOTH;
    }
    const bool tinted = traits.gray_steps > traits.samples / 3 * 2;
    const bool grainy =
        !tinted && !channels_have_alpha(channels) && traits.same_as_above < traits.samples / 4;
    return grainy ? METHOD_GRAINY : METHOD_SMOOTH;
}

PORTABLE void sample_share(struct traits *row_traits, struct image image, int y, int thread)
{
    const int step = image.channels, size = image.width * step;
    const uint8_t *row = image_row(image, y), *above = row - image.stride;
    struct traits own = {0};
    for (int i = step * (1 + 2 * thread); i + 4 <= size; i += 2 * step * ROW_THREADS) {
        uint8_t from_left = 0, from_above = 0;
        UNROLLED
        for (int j = i; j < i + 4; j++) {
            from_left |= row[j] - row[j - step];
            from_above |= row[j] - row[j - step] - above[j] + above[j - step];
        }
        own.samples++;
        own.same_as_left += from_left == 0;
        own.same_as_above += from_above == 0;
        own.jumps += abs(row[i] - row[i - step]) >= LEAST_JUMP;
        own.gray_steps += step == 3 && is_gray_step(row + i);
    }
    add_in_place(&row_traits->samples, own.samples);
    add_in_place(&row_traits->same_as_left, own.same_as_left);
    add_in_place(&row_traits->same_as_above, own.same_as_above);
    add_in_place(&row_traits->jumps, own.jumps);
    add_in_place(&row_traits->gray_steps, own.gray_steps);
}

enum {
    ROW_HAS_GRAYS = 1,
    ROW_VARIES = 2,
    ROW_IS_NEW = 4
};

struct row_sample {
    struct traits traits;
    uint32_t flags;
};

/* For each `index` under SAMPLED_ROWS. */
PORTABLE void sample_row(struct row_sample *sample, const struct png_encoding *encoding, int index)
{
    const struct image image = encoding->image;
    const int y = 1 + index * sampled_row_step(encoding);
    if (y >= image.height)
        return;
    const struct row_sample empty = {{0}, 0};
    FIRST_THREAD
    *sample = empty;
    EACH_THREAD (thread, ROW_THREADS) {
        sample_share(&sample->traits, image, y, thread);
        const uint8_t *row = image_row(image, y), *above = row - image.stride;
        uint32_t flags = 0;
        for (int x = thread; image.channels == 1 && x < image.width; x += ROW_THREADS)
            flags |= (row[x] != 0 && row[x] != 255 ? ROW_HAS_GRAYS : 0) |
                     (row[x] != row[0] ? ROW_VARIES : 0) | (row[x] != above[x] ? ROW_IS_NEW : 0);
        or_in_place(&sample->flags, flags);
    }
    FIRST_THREAD
    {
        struct traits *traits = &encoding->totals->traits;
        add_in_place(&traits->samples, sample->traits.samples);
        add_in_place(&traits->same_as_left, sample->traits.same_as_left);
        add_in_place(&traits->same_as_above, sample->traits.same_as_above);
        add_in_place(&traits->jumps, sample->traits.jumps);
        add_in_place(&traits->gray_steps, sample->traits.gray_steps);
        add_in_place(&traits->rows_with_grays, sample->flags & ROW_HAS_GRAYS);
        add_in_place(&traits->repeated_rows, (sample->flags & ~ROW_HAS_GRAYS) == ROW_VARIES);
    }
}

/* A word of a row, and the words that hold its bytes' neighbours. */
struct neighbourhood {
    uint32_t own, left, above, corner;
};

PORTABLE struct neighbourhood load_neighbourhood(struct image image, int y, int word)
{
    const uint32_t *row = (const uint32_t *)image_row(image, y);
    const uint32_t *above = (const uint32_t *)image_row(image, max_int(y - 1, 0));
    const uint32_t shift = 32 - 8 * (uint32_t)image.channels;
    struct neighbourhood words = {row[word], 0, y > 0 ? above[word] : 0, 0};
    words.left = funnel_right(word > 0 ? row[word - 1] : 0, words.own, shift);
    words.corner = funnel_right(word > 0 && y > 0 ? above[word - 1] : 0, words.above, shift);
    return words;
}

PORTABLE int filter_byte(struct neighbourhood words, int filter, int index)
{
    return (word_byte(words.own, index) - predict(filter, word_byte(words.left, index),
                                                  word_byte(words.above, index),
                                                  word_byte(words.corner, index))) &
           0xFF;
}

struct row_filter {
    uint32_t costs[PNG_FILTER_PAETH + 1];
    struct adler sums;
};

/* A difference costs about its logarithm. Every third word is enough to tell. */
PORTABLE void weigh_filters(struct row_filter *row, struct image image, int y, int thread)
{
    uint32_t costs[PNG_FILTER_PAETH + 1] = {0};
    for (int word = 3 * thread; word < image.width * image.channels / 4; word += 3 * ROW_THREADS) {
        const struct neighbourhood words = load_neighbourhood(image, y, word);
        UNROLLED
        for (int filter = PNG_FILTER_SUB; filter <= PNG_FILTER_PAETH; filter++) {
            UNROLLED
            for (int i = 0; i < 4; i++)
                costs[filter] +=
                    (uint32_t)bit_length((uint32_t)abs((int8_t)filter_byte(words, filter, i)));
        }
    }
    UNROLLED
    for (int filter = PNG_FILTER_SUB; filter <= PNG_FILTER_PAETH; filter++)
        add_in_place(&row->costs[filter], costs[filter]);
}

PORTABLE int choose_filter(const struct row_filter *row, enum method method)
{
    if (method != METHOD_GRAINY)
        return method == METHOD_SMOOTH ? PNG_FILTER_SUB : PNG_FILTER_NONE;
    int best = PNG_FILTER_SUB;
    for (int filter = best + 1; filter <= PNG_FILTER_PAETH; filter++)
        if (row->costs[filter] < row->costs[best])
            best = filter;
    return best;
}

PORTABLE void filter_share(struct adler *sums, const struct png_encoding *encoding, int y,
                           int filter, int thread)
{
    const int size = encoding->image.width * encoding->image.channels;
    uint8_t *out = encoding->rows + y * (1 + size);
    struct adler_share share = {thread == 0 ? (uint32_t)filter : 0, 0};
    if (thread == 0)
        out[0] = (uint8_t)filter;
    for (int first = 4 * thread; first < size; first += 4 * ROW_THREADS) {
        const struct neighbourhood words = load_neighbourhood(encoding->image, y, first / 4);
        uint32_t word = 0;
        UNROLLED
        for (int i = 0; i < 4; i++) {
            const int byte = filter_byte(words, filter, i);
            if (first + i < size) {
                out[1 + first + i] = (uint8_t)byte;
                word |= (uint32_t)byte << 8 * i;
            }
        }
        adler_add_word(&share, word, 1 + first, 1);
    }
    adler_add_share(sums, share, (uint32_t)(encoding->size - y * (1 + size)));
}

PORTABLE void filter_row(struct row_filter *row, const struct png_encoding *encoding, int y)
{
    const enum method method = choose_method(encoding);
    const struct row_filter empty = {{0}, {0, 0}};
    FIRST_THREAD
    *row = empty;
    EACH_THREAD (thread, ROW_THREADS) {
        if (method == METHOD_GRAINY)
            weigh_filters(row, encoding->image, y, thread);
    }
    EACH_THREAD (thread, ROW_THREADS)
        filter_share(&row->sums, encoding, y, choose_filter(row, method), thread);
    FIRST_THREAD
    adler_add_row(&encoding->totals->adler, row->sums);
}
