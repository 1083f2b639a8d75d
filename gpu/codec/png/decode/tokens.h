/* Reads tokens, which are literals and matches, from a tile of the stream in shared memory. */
#pragma once

#include "gpu/codec/png/decode/decoding.h"

/*
 * A cell stands for one inflated byte. It is CELL_LITERAL plus that byte, or else the distance of
 * the match that it is part of. 0 means the same as the cell before, and never starts a group.
 */
enum {
    CELL_LITERAL = 0xFF00
};

/* An entry says what a code means: its length, its extra bits, its kind and its least value. */
enum {
    ENTRY_EXTRA_SHIFT = 4,
    ENTRY_LITERAL = 1 << 8,
    ENTRY_RANGE = 1 << 9,
    ENTRY_END = 1 << 10,
    ENTRY_INVALID = 1 << 11,
    ENTRY_VALUE_SHIFT = 16,
};

/*
 * Entries are looked up by a code's first bits. Long codes are the highest ones, so literals that
 * start with six ones are looked up by the nine bits after those. The few that are left have the
 * entry 0.
 */
enum {
    SHORT_LOOKUP_BITS = 10,
    SHORT_LOOKUP = 1 << SHORT_LOOKUP_BITS,
    LONG_PREFIX_BITS = 6,
    LONG_PREFIX = (1 << LONG_PREFIX_BITS) - 1,
    LONG_LOOKUP = 1 << (LONGEST_CODE - LONG_PREFIX_BITS),
    DISTANCE_LOOKUP_BITS = 9,
    DISTANCE_LOOKUP = 1 << DISTANCE_LOOKUP_BITS,
    LEAD_WORDS = 48, /* Before the tile, for a guess to fall into step. */
    TRAIL_WORDS = 4, /* After it, for the last token. */
};

struct token_reader {
    alignas(16) uint32_t words[LEAD_WORDS + TILE_WORDS + TRAIL_WORDS];
    struct codes codes;
    uint32_t literals[SHORT_LOOKUP + LONG_LOOKUP];
    uint32_t distances[DISTANCE_LOOKUP];
};

/* What turns a position in the stream into one in `words`. It wraps around for the first tile. */
PORTABLE uint32_t reader_origin(int index)
{
    return (uint32_t)index * TILE_BITS - 32 * LEAD_WORDS;
}

PORTABLE void reader_load(struct token_reader *reader, const struct png_decoding *decoding,
                          int index, int thread)
{
    const int skipped = index == 0 ? LEAD_WORDS : 0;
    copy_share(reader->words + skipped,
               decoding->stream + (index * TILE_WORDS - LEAD_WORDS + skipped),
               sizeof reader->words - sizeof(uint32_t) * (size_t)skipped, thread, TILE_THREADS);
}

PORTABLE uint32_t symbol_entry(uint32_t symbol, bool is_distance)
{
    if (symbol >= (is_distance ? DISTANCE_SYMBOLS : LITERAL_SYMBOLS))
        return ENTRY_INVALID;
    if (!is_distance && symbol <= END_OF_BLOCK)
        return symbol == END_OF_BLOCK
                   ? (uint32_t)ENTRY_END
                   : ENTRY_LITERAL | (CELL_LITERAL + symbol) << ENTRY_VALUE_SHIFT;
    const struct range range = is_distance ? distance_range(symbol) : length_range(symbol);
    return ENTRY_RANGE | range.extra_bits << ENTRY_EXTRA_SHIFT | range.least << ENTRY_VALUE_SHIFT;
}

/* The entry for the code that `bits` start with. */
PORTABLE uint32_t search_entry(const struct code *code, uint32_t bits, bool is_distance)
{
    const uint32_t number = reverse_bits(bits, LONGEST_CODE);
    uint32_t shorter = 0;
    UNROLLED
    for (uint32_t step = 8; step > 0; step /= 2)
        shorter += number >= code->limits[shorter + step] ? step : 0;
    if (shorter == LONGEST_CODE)
        return ENTRY_INVALID | LONGEST_CODE;
    const uint32_t length = shorter + 1;
    const uint32_t rank = (number - code->limits[shorter]) >> (LONGEST_CODE - length);
    return symbol_entry(code->symbols[code->firsts[length] + rank], is_distance) | length;
}

PORTABLE uint32_t entry_length(uint32_t entry)
{
    return entry & 15;
}

PORTABLE uint32_t entry_within(uint32_t entry, uint32_t known_bits)
{
    return entry_length(entry) <= known_bits ? entry : 0;
}

PORTABLE void reader_fill_lookups(struct token_reader *reader, int thread)
{
    const struct codes *codes = &reader->codes;
    for (uint32_t i = (uint32_t)thread; i < SHORT_LOOKUP; i += TILE_THREADS)
        reader->literals[i] =
            entry_within(search_entry(&codes->literals, i, false), SHORT_LOOKUP_BITS);
    for (uint32_t i = (uint32_t)thread; i < LONG_LOOKUP; i += TILE_THREADS)
        reader->literals[SHORT_LOOKUP + i] =
            search_entry(&codes->literals, i << LONG_PREFIX_BITS | LONG_PREFIX, false);
    for (uint32_t i = (uint32_t)thread; i < DISTANCE_LOOKUP; i += TILE_THREADS)
        reader->distances[i] =
            entry_within(search_entry(&codes->distances, i, true), DISTANCE_LOOKUP_BITS);
}

struct token {
    uint32_t size; /* In bytes: 0 at the block's end and for an invalid code. */
    uint32_t cell; /* Or, where the size is 0, the entry that caused it. */
};

PORTABLE uint32_t take_value(uint32_t entry, uint32_t bits, uint32_t *position)
{
    const uint32_t extra_bits = entry >> ENTRY_EXTRA_SHIFT & 15;
    *position += entry_length(entry) + extra_bits;
    return (entry >> ENTRY_VALUE_SHIFT) + low_bits(bits >> entry_length(entry), extra_bits);
}

/* Moves `position` on by 1 to 48 bits. */
PORTABLE struct token read_token(const struct token_reader *reader, uint32_t *position)
{
    uint32_t bits = peek_bits(reader->words, *position);
    uint32_t entry = reader->literals[(bits & LONG_PREFIX) == LONG_PREFIX
                                          ? SHORT_LOOKUP + (bits >> LONG_PREFIX_BITS) % LONG_LOOKUP
                                          : bits % SHORT_LOOKUP];
    if (entry == 0)
        entry = search_entry(&reader->codes.literals, bits, false);
    struct token token = {1, take_value(entry, bits, position)};
    if (entry & ENTRY_LITERAL)
        return token;

    if (entry & ENTRY_RANGE) {
        bits = peek_bits(reader->words, *position);
        entry = reader->distances[bits % DISTANCE_LOOKUP];
        if (entry == 0)
            entry = search_entry(&reader->codes.distances, bits, true);
        token.size = token.cell;
        token.cell = take_value(entry, bits, position);
    }
    if (!(entry & ENTRY_RANGE)) {
        token.size = 0;
        token.cell = entry;
    }
    return token;
}

/* The first bit of a run's piece, or the run's end if that comes sooner. */
PORTABLE uint32_t piece_start(uint32_t run_start, uint32_t run_end, int piece)
{
    return (uint32_t)min_int((int)run_start + piece * PIECE_BITS, (int)run_end);
}
