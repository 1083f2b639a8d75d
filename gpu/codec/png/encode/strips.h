/*
 * Turns a strip of the filtered rows into tokens: once to count them, and once to write them.
 *
 * Every byte has a distance, which is 0 for a literal. Neighbours with the same distance form a
 * stretch, and the thread that owns its first byte makes all its matches.
 */
#pragma once

#include "gpu/codec/png/encode/bits.h"
#include "gpu/codec/png/encode/filters.h"

enum {
    SHARE_STRIDE = 36 /* Keeps the threads' 32 bytes on different banks. */
};

struct png_strip {
    alignas(4) uint8_t bytes[PNG_STRIP_THREADS * SHARE_STRIDE];
    uint32_t starts[PNG_STRIP_THREADS + 1]; /* A bit for each byte that continues no stretch. */
    const uint16_t *distances;              /* Or NULL, if all are 0 or 1. */
    int size;
    uint32_t symbols[ALL_SYMBOLS]; /* Their counts, or their codes. */
    struct prefix_sums sums;
    uint32_t position;
};

PORTABLE uint8_t strip_byte(const struct png_strip *strip, int place)
{
    return strip->bytes[place + place / 32 * (SHARE_STRIDE - 32)];
}

/* Of the byte at `place` in the rows, where no matches were searched for. */
PORTABLE uint32_t run_distance(const struct png_encoding *encoding, int place)
{
    return place > 0 && encoding->rows[place] == encoding->rows[place - 1];
}

PORTABLE void load_share(struct png_strip *strip, const struct png_encoding *encoding, int index,
                         bool searched, int thread)
{
    const int first = index * PNG_STRIP_BYTES + 32 * thread;
    const int count = clamp_int(encoding->size - first, 0, 32);
    uint32_t continued = 0;
    uint32_t last_distance = 0;
    if (thread > 0 && count > 0)
        last_distance =
            searched ? encoding->distances[first - 1] : run_distance(encoding, first - 1);
    int last_byte = first > 0 ? encoding->rows[first - 1] : -1;

    UNROLLED
    for (int half = 0; half < 2; half++) {
        const struct sixteen_bytes bytes =
            ((const struct sixteen_bytes *)(encoding->rows + first))[half];
        UNROLLED
        for (int i = 0; i < 16; i++) {
            const int place = 16 * half + i, byte = word_byte(bytes.words[i / 4], i % 4);
            const uint32_t distance =
                searched ? encoding->distances[first + place] : byte == last_byte;
            continued |= (uint32_t)(distance != 0 && distance == last_distance) << place;
            last_distance = distance;
            last_byte = byte;
            if (i % 4 == 0)
                *(uint32_t *)&strip->bytes[thread * SHARE_STRIDE + place] = bytes.words[i / 4];
        }
    }
    strip->starts[thread] = ~(continued & (uint32_t)((1ULL << count) - 1));
}

PORTABLE void load_strip(struct png_strip *strip, const struct png_encoding *encoding, int index)
{
    const bool searched = method_searches(choose_method(encoding));
    EACH_THREAD (thread, PNG_STRIP_THREADS) {
        load_share(strip, encoding, index, searched, thread);
        if (thread > 0)
            continue;
        strip->starts[PNG_STRIP_THREADS] = UINT32_MAX;
        strip->distances = searched ? encoding->distances + index * PNG_STRIP_BYTES : NULL;
        strip->size = min_int(encoding->size - index * PNG_STRIP_BYTES, PNG_STRIP_BYTES);
        strip->position = 0;
    }
}

enum token_use {
    COUNT_TOKENS,
    MEASURE_TOKENS,
    WRITE_TOKENS
};

struct token_sink {
    enum token_use use;
    uint32_t amount; /* Of tokens or of bits. */
    struct bit_writer writer;
};

PORTABLE void put_symbol(struct png_strip *strip, struct token_sink *sink, uint32_t symbol,
                         uint32_t extra, uint32_t extra_bits)
{
    if (sink->use == COUNT_TOKENS) {
        add_in_place(&strip->symbols[symbol], 1);
        sink->amount += symbol < FIRST_DISTANCE;
    } else if (sink->use == MEASURE_TOKENS) {
        sink->amount += code_length(strip->symbols[symbol]) + extra_bits;
    } else {
        put_code(&sink->writer, strip->symbols[symbol], extra, extra_bits);
    }
}

PORTABLE void put_match(struct png_strip *strip, struct token_sink *sink, uint32_t length,
                        uint32_t distance)
{
    const struct range lengths = length_range(length_symbol(length));
    const struct range distances = distance_range(distance_symbol(distance));
    put_symbol(strip, sink, length_symbol(length), length - lengths.least, lengths.extra_bits);
    put_symbol(strip, sink, FIRST_DISTANCE + distance_symbol(distance), distance - distances.least,
               distances.extra_bits);
}

/*
 * Makes the matches of the stretch at `place`, and returns where they end: up to two bytes early.
 */
PORTABLE int put_stretch(struct png_strip *strip, struct token_sink *sink, int place, int *end)
{
    int word = (place + 1) / 32;
    uint32_t starts = strip->starts[word] & UINT32_MAX << (place + 1) % 32;
    while (!starts)
        starts = strip->starts[++word];
    *end = 32 * word + lowest_bit(starts);

    while (*end - place >= SHORTEST_MATCH) {
        const int length = min_int(*end - place, LONGEST_MATCH);
        put_match(strip, sink, (uint32_t)length, strip->distances ? strip->distances[place] : 1);
        place += length;
    }
    return place;
}

/* The tokens of the stretches that start in a thread's bytes. */
PORTABLE void put_tokens(struct png_strip *strip, struct token_sink *sink, int thread)
{
    const uint32_t starts = strip->starts[thread];
    const uint32_t continued = ~funnel_right(starts, strip->starts[thread + 1], 1);
    const uint32_t long_enough = continued & ~funnel_right(starts, strip->starts[thread + 1], 2);
    const int first = 32 * thread, last = min_int(first + 32, strip->size);
    for (int place = starts ? first + lowest_bit(starts) : last; place < last;) {
        int end = place + 1 + (int)(continued >> (place - first) & 1);
        if (long_enough >> (place - first) & 1)
            place = put_stretch(strip, sink, place, &end);
        for (; place < end; place++)
            put_symbol(strip, sink, strip_byte(strip, place), 0, 0);
    }
}

PORTABLE void count_strip(struct png_strip *strip, const struct png_encoding *encoding, int index)
{
    /* A drawing's parts differ more than a photo's, so its blocks are shorter. */
    const size_t token_weight = choose_method(encoding) == METHOD_DRAWING ? 4 : 1;
    load_strip(strip, encoding, index);
    EACH_THREAD (symbol, PNG_STRIP_THREADS) {
        if (symbol < ALL_SYMBOLS)
            strip->symbols[symbol] = 0;
    }
    EACH_THREAD (thread, PNG_STRIP_THREADS) {
        struct token_sink sink = {COUNT_TOKENS, 0, {NULL, 0, 0}};
        put_tokens(strip, &sink, thread);
        add_in_place(&strip->position, sink.amount);
    }
    EACH_THREAD (symbol, PNG_STRIP_THREADS) {
        if (symbol < ALL_SYMBOLS)
            encoding->strips[index].counts[symbol] = (uint16_t)strip->symbols[symbol];
        if (symbol == 0)
            encoding->strips[index].weight =
                (uint32_t)min_size(token_weight * strip->position, BLOCK_WEIGHT);
    }
}

/* What stands before and after the strip's tokens, which start at `position` and end at `end`. */
PORTABLE void put_framing(const struct png_encoding *encoding, int index, uint32_t position,
                          uint32_t end, int thread)
{
    const struct block_plan *block = &encoding->blocks[encoding->strips[index].block];
    if (index == block->first_strip && 32 * (uint32_t)thread < block->header_bits) {
        struct bit_writer writer =
            bit_writer_at(encoding->stream, position - block->header_bits + 32 * (uint32_t)thread);
        put_bits(&writer, block->header[thread], 32);
        flush_bits(&writer);
    }
    if (index == block->last_strip && thread == 0) {
        struct bit_writer writer = bit_writer_at(encoding->stream, end);
        put_code(&writer, block->codes[END_OF_BLOCK], 0, 0);
        flush_bits(&writer);
    }
    if (index == 0 && thread == 0)
        or_in_place(encoding->stream, 0x0178); /* zlib's header: deflate, a window of 32 KiB. */
}

PORTABLE bool stream_fits(const struct png_encoding *encoding, uint32_t bits)
{
    return bits / 8 + sizeof(uint64_t) <= encoding->stream_capacity;
}

PORTABLE void write_strip(struct png_strip *strip, const struct png_encoding *encoding, int index)
{
    const struct block_plan *block = &encoding->blocks[encoding->strips[index].block];
    load_strip(strip, encoding, index);
    EACH_THREAD (thread, PNG_STRIP_THREADS) {
        if (thread < ALL_SYMBOLS)
            strip->symbols[thread] = block->codes[thread];
        uint32_t bits = thread == 0 ? 8 * ZLIB_HEADER_BYTES : 0;
        for (int i = thread; i < index; i += PNG_STRIP_THREADS)
            bits += encoding->strips[i].bits;
        add_in_place(&strip->position, bits);
    }
    const uint32_t end = strip->position + encoding->strips[index].bits;
    const uint32_t start = strip->position + (index == block->first_strip ? block->header_bits : 0);
    EACH_THREAD (thread, PNG_STRIP_THREADS) {
        struct token_sink sink = {MEASURE_TOKENS, 0, {NULL, 0, 0}};
        put_tokens(strip, &sink, thread);
        strip->sums.values[thread] = sink.amount;
        if (thread == 0 && index == encoding->strip_count - 1)
            encoding->totals->bits = end;
    }
    if (!stream_fits(encoding, end))
        return;
    sum_prefixes(&strip->sums, PNG_STRIP_THREADS);
    EACH_THREAD (thread, PNG_STRIP_THREADS) {
        struct token_sink sink = {
            WRITE_TOKENS, 0, bit_writer_at(encoding->stream, start + strip->sums.values[thread])};
        put_tokens(strip, &sink, thread);
        flush_bits(&sink.writer);
        put_framing(encoding, index, start, start + strip->sums.total, thread);
    }
}

/* Copies as much of the stream to the host as there is room for. */
PORTABLE void send_stream(struct unshared *none, const struct png_encoding *encoding, int index)
{
    (void)none;
    const struct totals totals = *encoding->totals;
    const uint32_t size = stream_fits(encoding, totals.bits) ? (totals.bits + 7) / 8 : 0;
    EACH_THREAD (thread, SEND_THREADS) {
        copy_share(encoding->near, encoding->stream,
                   min_size(align_up(size, 16), encoding->near_size), index * SEND_THREADS + thread,
                   SEND_BLOCKS * SEND_THREADS);
        if (index > 0 || thread > 0)
            continue;
        encoding->encoded->size = size;
        encoding->encoded->checksum = adler_checksum(totals.adler, (uint32_t)encoding->size);
    }
}
