/* A tile: the run of entropy-coded data that one thread block decodes, in shared memory. */
#pragma once

#include "gpu/codec/jpeg/decoding.h"
#include "gpu/intrinsics.h"

/*
 * A token is what one Huffman code means: how many bits it takes with those that follow it, how
 * many of them are a value, and how far it moves through the block.
 */
enum {
    TOKEN_SIZE_SHIFT = 5,
    TOKEN_ADVANCE_SHIFT = 9,
    /*
     * Stands for no code. It moves past the block's end with a value, which marks the file as
     * flawed.
     */
    TOKEN_INVALID = 16 | 1 << TOKEN_SIZE_SHIFT | 65 << TOKEN_ADVANCE_SHIFT,
};

PORTABLE uint32_t token_length(uint32_t token)
{
    return token & 31;
}

PORTABLE uint32_t token_size(uint32_t token)
{
    return token >> TOKEN_SIZE_SHIFT & 15;
}

PORTABLE uint32_t token_advance(uint32_t token)
{
    return token >> TOKEN_ADVANCE_SHIFT;
}

/*
 * Tokens are looked up by a code's first 10 bits. Long codes are the highest ones, so those that
 * start with seven ones are looked up by all 16. The few that are left have the entry 0.
 */
enum {
    LOOKUP_SHIFT = 6,
    LOOKUP_LONG_CODES = 0xFE00,
    LOOKUP_LONG_START = LOOKUP_LONG_CODES >> LOOKUP_SHIFT,
    LOOKUP_SIZE = LOOKUP_LONG_START + 0x10000 - LOOKUP_LONG_CODES,
};

/*
 * Finding where a piece ends needs no coefficient's value. So one "leap" token skips all the AC
 * codes within those 10 bits at once. It is safe only where neither the piece nor the block can end
 * before the last of them.
 */
enum {
    MAX_TOKEN_BITS = 31,
    LEAP_INDEX_LIMIT = 48
};

/* The lookups for one pair of Huffman tables. */
enum {
    LOOKUP_DC,
    LOOKUP_LEAPS,
    LOOKUP_AC,
    LOOKUPS
};

enum {
    CLEAN_WORDS = TILE_THREADS * PIECE_WORDS + 3,
    MARKER_WORDS = CLEAN_WORDS / 8 + 2,
};

struct tile {
    struct huffman_table tables[6];

    /* The data without its stuffed zeros. Each marker leaves only its second byte. */
    uint32_t clean[CLEAN_WORDS];
    uint32_t markers[MARKER_WORDS]; /* A bit for each byte of `clean`, set if it is a marker. */
    int starts[TILE_THREADS];       /* Where each piece starts, in bits. */

    uint32_t entries[TILE_THREADS];      /* The state in which each piece is entered. */
    uint16_t block_counts[TILE_THREADS]; /* How many blocks end in each, from that state. */
    uint16_t stale[TILE_THREADS];        /* A ring of the pieces whose entry has changed. */
    uint32_t stale_count;                /* How many have ever been put into the ring. */

    uint16_t lookups[3][LOOKUPS][LOOKUP_SIZE]; /* Last, so that unused ones need no memory. */
};

PORTABLE uint32_t search_token(const struct huffman_table *table, bool is_dc, uint32_t top16)
{
    const struct huffman_code code = huffman_search(table, top16);
    if (code.length == 0)
        return TOKEN_INVALID;
    const uint32_t size = code.symbol & 15;
    const uint32_t zeros = code.symbol >> 4;
    const bool ends_block = !is_dc && size == 0 && zeros != 15;
    return (code.length + size) | size << TOKEN_SIZE_SHIFT |
           (ends_block ? 64 : zeros + 1) << TOKEN_ADVANCE_SHIFT;
}

PORTABLE int lookup_place(uint32_t top16)
{
    return max_int((int)top16 >> LOOKUP_SHIFT, (int)top16 - LOOKUP_LONG_CODES + LOOKUP_LONG_START);
}

/* The first step, for each thread. */
PORTABLE void tile_clear(struct tile *tile, const struct jpeg_decoding *decoding, int thread)
{
    for (int i = thread; i < MARKER_WORDS; i += TILE_THREADS)
        tile->markers[i] = 0;
    copy_share(tile->tables, decoding->tables,
               2 * sizeof(struct huffman_table) * (size_t)decoding->table_pairs, thread,
               TILE_THREADS);
}

PORTABLE void tile_fill_lookups(struct tile *tile, int table_pairs, int thread)
{
    for (int table = 0; table < 2 * table_pairs; table++) {
        const struct huffman_table *code = &tile->tables[table];
        const bool is_dc = table % 2 == 0;
        uint16_t *lookup = tile->lookups[table / 2][is_dc ? LOOKUP_DC : LOOKUP_AC];
        for (int i = thread; i < LOOKUP_SIZE; i += TILE_THREADS) {
            const bool is_long = i >= LOOKUP_LONG_START;
            const uint32_t top16 =
                (uint32_t)(is_long ? i - LOOKUP_LONG_START + LOOKUP_LONG_CODES : i << LOOKUP_SHIFT);
            const bool decided = is_long || top16 < code->limits[15 - LOOKUP_SHIFT];
            lookup[i] = (uint16_t)(decided ? search_token(code, is_dc, top16) : 0);
        }
    }
}

PORTABLE uint32_t make_leap(const uint16_t *ac, int place)
{
    uint32_t length = token_length(ac[place]);
    uint32_t advance = token_advance(ac[place]);
    while (place < LOOKUP_LONG_START && length > 0 && length < 16 - LOOKUP_SHIFT &&
           advance <= 64 - LEAP_INDEX_LIMIT) {
        const uint32_t next = ac[lookup_place((uint32_t)place << (LOOKUP_SHIFT + length) & 0xFFFF)];
        if (next == 0 || length + token_length(next) - token_size(next) > 16 - LOOKUP_SHIFT)
            break;
        length += token_length(next);
        advance += token_advance(next);
    }
    return length | advance << TOKEN_ADVANCE_SHIFT;
}

/* Once all threads have filled the other lookups. */
PORTABLE void tile_fill_leaps(struct tile *tile, int table_pairs, int thread)
{
    for (int pair = 0; pair < table_pairs; pair++)
        for (int i = thread; i < LOOKUP_SIZE; i += TILE_THREADS)
            tile->lookups[pair][LOOKUP_LEAPS][i] =
                (uint16_t)make_leap(tile->lookups[pair][LOOKUP_AC], i);
}

PORTABLE void tile_put_marker(struct tile *tile, int index, uint32_t code)
{
    *stream_byte(tile->clean, index) = (uint8_t)code;
    or_in_place(&tile->markers[index / 32], 1U << index % 32);
}

/* Drops stuffing and fill bytes (T.81 B.1.1.5). Returns whether the byte is kept, at `place`. */
PORTABLE bool clean_byte(struct tile *tile, int place, uint32_t before, uint32_t byte,
                         bool zero_follows)
{
    const bool kept = byte == 0xFF ? zero_follows : before != 0xFF || byte != 0;
    if (kept && tile && before == 0xFF)
        tile_put_marker(tile, place, byte);
    else if (kept && tile)
        *stream_byte(tile->clean, place) = (uint8_t)byte;
    return kept;
}

/*
 * Copies a piece, without its stuffing, into the tile from byte `end` on; or only counts its bytes.
 * Returns the new end.
 */
PORTABLE int clean_piece(const struct jpeg_decoding *decoding, size_t offset, struct tile *tile,
                         int end)
{
    if (offset >= decoding->data_size)
        return end;
    const uint8_t *data = decoding->data + offset;
    const int available = (int)min_size(decoding->data_size - offset, PIECE_BYTES + 1);
    const int size = min_int(available, PIECE_BYTES);

    uint32_t before = offset > 0 ? data[-1] : 0;
    for (int i = 0; i < size; i += 4) {
        /* Most words have no byte that is 0xFF. */
        const uint32_t word = i + 4 <= size ? *(const uint32_t *)(data + i) : UINT32_MAX;
        if (before != 0xFF && ((~word - 0x01010101) & word & 0x80808080) == 0) {
            UNROLLED
            for (int j = 0; tile && j < 4; j++)
                *stream_byte(tile->clean, end + j) = (uint8_t)(word >> 8 * j);
            end += 4;
            continue;
        }
        for (int j = i; j < min_int(i + 4, size); j++) {
            end += clean_byte(tile, end, before, data[j], j + 1 < available && data[j + 1] == 0);
            before = data[j];
        }
    }
    return end;
}

PORTABLE size_t piece_offset(int tile_index, int thread)
{
    return (size_t)tile_index * TILE_BYTES + (size_t)thread * PIECE_BYTES;
}

/* `start` is the sum of what clean_piece() counted for the threads before this one. */
PORTABLE void tile_load(struct tile *tile, const struct jpeg_decoding *decoding, int tile_index,
                        int thread, int start)
{
    const int end = clean_piece(decoding, piece_offset(tile_index, thread), tile, start);
    if (thread == TILE_PIECES)
        /* A false marker keeps any code from running past the loaded data. */
        tile_put_marker(tile, end, 0);
    tile->starts[thread] = 8 * start;
}

/* The bit at which the next marker starts, if a code that starts before `end` could reach it. */
PORTABLE int next_marker(const struct tile *tile, int position, int end)
{
    const int first = divide_up(position, 8);
    uint32_t wanted = UINT32_MAX << first % 32;
    for (int word = first / 32; word <= (end / 8 + 4) / 32; word++) {
        const uint32_t markers = tile->markers[word] & wanted;
        if (markers)
            return 8 * (32 * word + lowest_bit(markers));
        wanted = UINT32_MAX;
    }
    return INT32_MAX;
}
