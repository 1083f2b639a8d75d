/*
 * Huffman decoding of one piece of a tile (T.81 F.2.2), from any state.
 *
 * A state is a bit position, a slot and a zigzag index. A decoder that starts in a wrong one reads
 * nonsense for a while, but soon falls into step with the right one and stays there.
 */
#pragma once

#include "gpu/codec/jpeg/tile.h"

enum {
    STATE_SLOT_SHIFT = 6,
    STATE_POSITION_SHIFT = 9,
    TOKENS_IN_ROUND = 6,
};

PORTABLE uint32_t make_state(int position, int slot, int index)
{
    return (uint32_t)(position << STATE_POSITION_SHIFT | slot << STATE_SLOT_SHIFT | index);
}

/* Each component's DC differences, summed since the last restart marker. */
struct predictors {
    uint16_t dc[3];
    uint16_t restarts;
};

PORTABLE struct predictors predictors_join(struct predictors earlier, struct predictors later)
{
    UNROLLED
    for (int i = 0; i < 3; i++)
        later.dc[i] = (uint16_t)(later.dc[i] + (later.restarts ? 0 : earlier.dc[i]));
    later.restarts = (uint16_t)(later.restarts + earlier.restarts);
    return later;
}

struct piece_reader {
    int position, slot, index;
    int block; /* Counted from the scan's start when writing, else from the piece's. */

    /* The rest is used only when writing coefficients. */
    uint32_t dc[3]; /* The predictors, kept wide while they are in registers. */
    int restarts;
    /* The blocks whose DC values still lack the predictors from before this piece. */
    int first_dc, end_dc;
    int last_index; /* The highest zigzag index of a nonzero value. Above 63, the file is flawed. */
    bool flawed;
};

PORTABLE void write_token(struct piece_reader *reader, const struct jpeg_decoding *decoding,
                          uint32_t token, uint32_t window)
{
    const int value = huffman_value(funnel(0, window, token), token_size(token));
    const int index = reader->index + (int)token_advance(token) - 1;
    reader->last_index = max_int(reader->last_index, value != 0 ? index : 0);
    if (index == 0) {
        const int component = slot_component(&decoding->grid, reader->slot);
        uint32_t dc = 0;
        UNROLLED
        for (int i = 0; i < 3; i++)
            if (i == component)
                dc = reader->dc[i] += (uint32_t)value;
        decoding->dc[reader->block] = dc;
    } else if (index < 64) {
        decoding->blocks[reader->block].coefficients[index] = (int16_t)value;
    }
}

PORTABLE uint32_t window_at(const struct tile *tile, int position)
{
    const uint32_t *words = &tile->clean[position >> 5];
    return funnel(words[0], words[1], (uint32_t)position);
}

PORTABLE int reader_pair(const struct piece_reader *reader, const struct jpeg_decoding *decoding)
{
    return (int)(decoding->slot_pairs >> 4 * reader->slot & 3);
}

/* The token for the one code at the reader's position. */
PORTABLE uint32_t next_token(const struct piece_reader *reader, const struct tile *tile,
                             const struct jpeg_decoding *decoding, uint32_t window)
{
    const int pair = reader_pair(reader, decoding);
    const bool is_dc = reader->index == 0;
    const uint32_t token =
        tile->lookups[pair][is_dc ? LOOKUP_DC : LOOKUP_AC][lookup_place(window >> 16)];
    return token ? token : search_token(&tile->tables[2 * pair + !is_dc], is_dc, window >> 16);
}

PORTABLE void pass_token(struct piece_reader *reader, uint32_t token, int slots)
{
    const int next_slot = reader->slot + 1 == slots ? 0 : reader->slot + 1;
    const int index = reader->index + (int)token_advance(token);
    const bool ends_block = index >= 64;
    reader->position += (int)token_length(token);
    reader->index = ends_block ? 0 : index;
    reader->slot = ends_block ? next_slot : reader->slot;
    reader->block += ends_block;
}

/*
 * Skips the codes that start before `end`, none of which may reach a marker. Each lookup must wait
 * for the one before it, which sets the decoder's latency. Branches would add to that, so the loop
 * takes a fixed number of tokens without any, and the token 0, which moves nothing, fills the spare
 * turns.
 */
PORTABLE void leap_over_codes(struct piece_reader *reader, const struct tile *tile,
                              const struct jpeg_decoding *decoding, int end, int slots)
{
    while (reader->position < end) {
        uint32_t token;
        UNROLLED
        for (int i = 0; i < TOKENS_IN_ROUND; i++) {
            const uint32_t window = window_at(tile, reader->position);
            const bool leaps =
                reader->index < LEAP_INDEX_LIMIT && reader->position < end - MAX_TOKEN_BITS;
            const int lookup = min_int(reader->index, 1) * (leaps ? LOOKUP_LEAPS : LOOKUP_AC);
            token =
                tile->lookups[reader_pair(reader, decoding)][lookup][lookup_place(window >> 16)];
            token = reader->position < end ? token : 0;
            pass_token(reader, token, slots);
        }
        if (token == 0 && reader->position < end)
            pass_token(reader,
                       next_token(reader, tile, decoding, window_at(tile, reader->position)),
                       slots);
    }
}

/* Reads the codes that start before `end` and stop short of `marker`. */
PORTABLE void read_codes(struct piece_reader *reader, const struct tile *tile,
                         const struct jpeg_decoding *decoding, int end, int marker, bool writing)
{
    /*
     * If all slots share their tables, the data cannot show which one a block is in. That matters
     * only when writing.
     */
    const int slots = writing || decoding->table_pairs > 1 ? decoding->grid.slots : 1;
    if (!writing)
        leap_over_codes(reader, tile, decoding, min_int(end, marker - MAX_TOKEN_BITS), slots);

    while (reader->position < end && !(writing && reader->block >= decoding->grid.blocks)) {
        const uint32_t window = window_at(tile, reader->position);
        const uint32_t token = next_token(reader, tile, decoding, window);
        if (reader->position + (int)token_length(token) > marker) {
            /* A whole byte left before the marker is more than padding. */
            reader->flawed |= marker - reader->position >= 8;
            reader->position = marker;
            return;
        }
        if (writing)
            write_token(reader, decoding, token, window);
        pass_token(reader, token, slots);
    }
}

/* Inside the image, the only sound marker is the restart marker that is due. */
PORTABLE void write_marker(struct piece_reader *reader, const struct jpeg_decoding *decoding,
                           int code)
{
    const int interval = decoding->restart_blocks;
    if (interval == 0 || reader->index != 0 || reader->block % interval != 0 ||
        code != restart_marker(reader->block / interval - 1))
        reader->flawed = true;

    reader->end_dc = min_int(reader->end_dc, reader->block);
    reader->dc[0] = reader->dc[1] = reader->dc[2] = 0;
    reader->restarts++;
}

PORTABLE struct piece_reader read_piece(struct tile *tile, const struct jpeg_decoding *decoding,
                                        int piece, uint32_t state, int block, bool writing)
{
    struct piece_reader reader = {0};
    reader.position = (int)(state >> STATE_POSITION_SHIFT);
    reader.slot = writing ? block % decoding->grid.slots : (int)(state >> STATE_SLOT_SHIFT & 7);
    reader.index = (int)(state & 63);
    reader.block = block;
    reader.first_dc = block + (reader.index > 0);
    reader.end_dc = decoding->grid.blocks;

    const int end = tile->starts[piece + 1];
    while (reader.position < end) {
        const int marker = next_marker(tile, reader.position, end);
        read_codes(&reader, tile, decoding, end, marker, writing);
        if (marker >= end || (writing && reader.block >= decoding->grid.blocks))
            break;
        if (writing)
            write_marker(&reader, decoding, *stream_byte(tile->clean, marker / 8));
        reader.position = marker + 8;
        reader.slot = reader.index = 0;
    }
    reader.end_dc = min_int(reader.end_dc, reader.block + (reader.index > 0));
    return reader;
}

/*
 * Decodes the piece from the state `entry` without writing, to count its blocks. Returns true if
 * that changes the state in which the next piece starts.
 */
PORTABLE bool skim_piece(struct tile *tile, const struct jpeg_decoding *decoding, int piece,
                         uint32_t entry)
{
    const struct piece_reader reader = read_piece(tile, decoding, piece, entry, 0, false);
    const uint32_t exit = make_state(reader.position, reader.slot, reader.index);
    const bool changed = exit != tile->entries[piece + 1];
    tile->block_counts[piece] = (uint16_t)reader.block;
    tile->entries[piece + 1] = exit;
    return changed;
}

/*
 * One thread's share of zeroing the coefficients between a tile's entry, in block `first`, and its
 * exit, in block `last`. Done just before they are written, it leaves them in the cache.
 */
PORTABLE void zero_coefficients(const struct tile *tile, const struct jpeg_decoding *decoding,
                                int first, int last, int thread)
{
    const size_t all = (size_t)decoding->grid.blocks * 64;
    const size_t start = (size_t)first * 64 + tile->entries[0] % 64;
    const size_t end = min_size((size_t)last * 64 + tile->entries[TILE_PIECES] % 64, all);
    int16_t *coefficients = (int16_t *)decoding->blocks;
    const struct sixteen_bytes zeros = {{0, 0, 0, 0}};
    for (size_t i = (start / 8 + (size_t)thread) * 8; i < end; i += (size_t)TILE_THREADS * 8) {
        if (i >= start && i + 8 <= end)
            *(struct sixteen_bytes *)&coefficients[i] = zeros;
        else
            for (size_t j = max_size(i, start); j < min_size(i + 8, end); j++)
                coefficients[j] = 0;
    }
}

/* Once the entries are right: writes the coefficients of a piece that starts in `block`. */
PORTABLE struct piece_reader write_piece(struct tile *tile, const struct jpeg_decoding *decoding,
                                         int piece, int block)
{
    const struct piece_reader reader =
        read_piece(tile, decoding, piece, tile->entries[piece], block, true);
    if (reader.flawed || reader.last_index > 63)
        *decoding->rejected = 1;
    return reader;
}

PORTABLE struct predictors piece_predictors(const struct piece_reader *reader)
{
    const struct predictors predictors = {
        {(uint16_t)reader->dc[0], (uint16_t)reader->dc[1], (uint16_t)reader->dc[2]},
        (uint16_t)reader->restarts};
    return predictors;
}

/* Adds the predictors with which a piece began to the DC values that it wrote. */
PORTABLE void complete_dc(const struct jpeg_decoding *decoding, const struct piece_reader *reader,
                          struct predictors before)
{
    int slot = reader->first_dc % decoding->grid.slots;
    for (int block = reader->first_dc; block < reader->end_dc; block++) {
        const int component = slot_component(&decoding->grid, slot);
        add_in_place(&decoding->dc[block], component == 0   ? before.dc[0]
                                           : component == 1 ? before.dc[1]
                                                            : before.dc[2]);
        slot = slot + 1 == decoding->grid.slots ? 0 : slot + 1;
    }
}

/* The last tile checks that no block and no restart marker was missing. */
PORTABLE void check_totals(const struct jpeg_decoding *decoding, int blocks, struct predictors all)
{
    if (blocks < decoding->grid.blocks || (all.restarts - decoding->restarts) % (1 << 15) != 0)
        *decoding->rejected = 1;
}
