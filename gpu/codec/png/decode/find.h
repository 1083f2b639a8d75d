/* The decoder's first kernels: they join the IDAT chunks, and look for headers at every bit. */
#pragma once

#include "gpu/codec/png/decode/decoding.h"
#include "gpu/codec/png/decode/header.h"

/* The chunk that holds a byte of the stream. */
PORTABLE int chunk_holding(const struct png_decoding *decoding, uint32_t offset)
{
    int first = 0, last = decoding->chunk_count - 1;
    while (first < last) {
        const int middle = (first + last + 1) / 2;
        if (decoding->chunk_starts[middle] <= offset)
            first = middle;
        else
            last = middle - 1;
    }
    return first;
}

/* Writes 16 bytes of the stream. */
PORTABLE void gather_share(const struct png_decoding *decoding, int share)
{
    if (4 * share >= decoding->tiles * TILE_WORDS + MARGIN_WORDS)
        return;
    uint64_t halves[2] = {0, 0};
    const uint32_t start = 16 * (uint32_t)share;
    const uint32_t end = (uint32_t)min_size(start + 16, decoding->stream_size);
    for (uint32_t offset = start; offset < end;) {
        /* A length and a type stand before each chunk's content, and a checksum after it. */
        const int chunk = chunk_holding(decoding, offset);
        const uint8_t *bytes = decoding->chunks + 12 * (size_t)chunk + 8 + start;
        const uint32_t stop = (uint32_t)min_size(end, decoding->chunk_starts[chunk + 1]);
        UNROLLED
        for (uint32_t i = 0; i < 16; i++)
            if (i >= offset - start && i < stop - start)
                halves[i / 8] |= (uint64_t)bytes[i] << i % 8 * 8;
        offset = stop;
    }
    const struct sixteen_bytes joined = {{(uint32_t)halves[0], (uint32_t)(halves[0] >> 32),
                                          (uint32_t)halves[1], (uint32_t)(halves[1] >> 32)}};
    ((struct sixteen_bytes *)decoding->stream)[share] = joined;
}

PORTABLE void gather_stream(struct unshared *none, const struct png_decoding *decoding, int index)
{
    (void)none;
    EACH_THREAD (thread, GATHER_THREADS)
        gather_share(decoding, index * GATHER_THREADS + thread);
}

enum {
    /* The last block's header is only looked for this near the end. */
    CLOSING_TILES = 20,
    FINDER_WORDS = TILE_WORDS + 4,
};

struct finder {
    alignas(16) uint32_t words[FINDER_WORDS];
    uint8_t shares[1 << 9]; /* The sum of precode_share() for three lengths. */
    uint32_t count;
};

/*
 * Marks the bits of `low` at which the first 17 bits of a dynamic header could start. A precode of
 * under 12 lengths is passed over: it cannot state the short codes that any 30 distances have.
 */
PORTABLE uint32_t mark_openings(uint32_t low, uint32_t high, bool may_be_last)
{
    uint32_t too_many_literals = UINT32_MAX, too_many_distances = UINT32_MAX;
    UNROLLED
    for (uint32_t i = 1; i < 5; i++) {
        too_many_literals &= funnel_right(low, high, 3 + i);
        too_many_distances &= funnel_right(low, high, 8 + i);
    }
    const uint32_t dynamic = ~funnel_right(low, high, 1) & funnel_right(low, high, 2);
    return (may_be_last ? UINT32_MAX : ~low) & dynamic & ~too_many_literals & ~too_many_distances &
           funnel_right(low, high, 16);
}

PORTABLE bool has_complete_precode(const struct finder *finder, uint32_t position)
{
    const uint64_t lengths = precode_lengths(finder->words, position);
    uint32_t filled = 0;
    UNROLLED
    for (int i = 0; i < 3 * PRECODE_SYMBOLS; i += 9)
        filled += finder->shares[lengths >> i & 511];
    return filled == PRECODE_LOOKUP;
}

PORTABLE void search_piece(struct finder *finder, const struct png_decoding *decoding, int index,
                           int piece)
{
    const bool may_be_last = index >= decoding->tiles - CLOSING_TILES;
    /* Two words at a time, which evens out the threads' work. */
    const uint32_t *words = finder->words;
    for (int word = piece * PIECE_WORDS; word < (piece + 1) * PIECE_WORDS; word += 2) {
        uint64_t openings = mark_openings(words[word], words[word + 1], may_be_last);
        if (word + 1 < (piece + 1) * PIECE_WORDS)
            openings |= (uint64_t)mark_openings(words[word + 1], words[word + 2], may_be_last)
                        << 32;
        for (; openings; openings &= openings - 1) {
            const uint32_t position = (uint32_t)(32 * word + lowest_of_64(openings));
            if (!has_complete_precode(finder, position))
                continue;
            const uint32_t place = fetch_and_add(&finder->count, 1);
            if (place < MAX_CANDIDATES)
                decoding->findings[index].candidates[place] =
                    (uint32_t)index * TILE_BITS + position;
        }
    }
}

PORTABLE void find_candidates(struct finder *finder, const struct png_decoding *decoding, int index)
{
    EACH_THREAD (thread, TILE_THREADS) {
        copy_share(finder->words, decoding->stream + index * TILE_WORDS, sizeof finder->words,
                   thread, TILE_THREADS);
        for (uint32_t i = (uint32_t)thread; i < sizeof finder->shares; i += TILE_THREADS)
            finder->shares[i] =
                (uint8_t)(precode_share(i & 7) + precode_share(i >> 3 & 7) + precode_share(i >> 6));
        if (thread == 0)
            finder->count = 0;
    }
    EACH_THREAD (thread, TILE_THREADS)
        search_piece(finder, decoding, index, thread);
    FIRST_THREAD
    decoding->findings[index].candidate_count = finder->count;
}

struct checker {
    uint32_t count, last_header;
};

PORTABLE void check_candidate(struct checker *checker, struct findings *findings,
                              const uint32_t *stream, uint32_t start)
{
    alignas(16) uint8_t lengths[ALL_SYMBOLS];
    const uint32_t end = read_dynamic_header(stream, start, lengths);
    if (end == 0 || start < 8 * ZLIB_HEADER_BYTES)
        return;
    raise_to(&checker->last_header, start);
    const uint32_t place = fetch_and_add(&checker->count, 1);
    if (place >= MAX_TILE_RUNS)
        return;
    findings->starts[place] = start;
    findings->ends[place] = end;
    copy_share(findings->lengths[place], lengths, sizeof lengths, 0, 1);
}

/*
 * Reading a header takes one thread long, so this is a kernel of its own with small blocks. What
 * it finds is only a guess: chain_tiles() makes up for a header that is missed or false.
 */
PORTABLE void check_candidates(struct checker *checker, const struct png_decoding *decoding,
                               int index)
{
    struct findings *findings = &decoding->findings[index];
    FIRST_THREAD
    checker->count = checker->last_header = 0;
    EACH_THREAD (thread, MAX_CANDIDATES) {
        if ((uint32_t)thread < findings->candidate_count)
            check_candidate(checker, findings, decoding->stream, findings->candidates[thread]);
    }
    FIRST_THREAD
    {
        findings->count = (uint32_t)min_size(checker->count, MAX_TILE_RUNS);
        decoding->last_headers[index] = checker->last_header;
    }
}
