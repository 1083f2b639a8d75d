/* Surveys a tile: finds its runs, the entries of their pieces, and the bytes that each holds. */
#pragma once

#include "gpu/codec/png/decode/header.h"
#include "gpu/codec/png/decode/pieces.h"

enum {
    /* Effort is the work that cannot be done side by side, in rough microseconds. */
    HEADER_EFFORT = 2,
    DYNAMIC_HEADER_EFFORT = 50,
    CODES_EFFORT = 15,
    ROUND_EFFORT = 25,
};

struct tile {
    struct token_reader reader;
    uint32_t first, end;  /* Tokens and headers that start in these bits are the tile's. */
    struct survey survey; /* Its exit is the state so far. */
    uint32_t effort;

    /* The current block. */
    enum block_type type;
    bool is_last;
    uint32_t stored_end;
    alignas(16) uint8_t lengths[ALL_SYMBOLS];
    uint16_t length_counts[2][LONGEST_CODE + 1];

    struct pieces pieces; /* Of the current run. */
};

PORTABLE uint32_t open_dynamic_block(struct tile *tile, const struct png_decoding *decoding,
                                     uint32_t position)
{
    const struct findings *findings = &decoding->findings[position / TILE_BITS];
    for (uint32_t i = 0; i < findings->count; i++) {
        if (findings->starts[i] != position)
            continue;
        copy_share(tile->lengths, findings->lengths[i], sizeof tile->lengths, 0, 1);
        return findings->ends[i];
    }
    tile->effort += DYNAMIC_HEADER_EFFORT;
    return read_dynamic_header(decoding->stream, position, tile->lengths);
}

/* Reads the header at `position`, and returns the state after it. */
PORTABLE_OUT_OF_LINE struct state open_block(struct tile *tile, const struct png_decoding *decoding,
                                             uint32_t position)
{
    const uint32_t opening = peek_bits(decoding->stream, position);
    struct state state = {0, position};
    tile->is_last = opening & 1;
    tile->type = (enum block_type)(opening >> 1 & 3);
    tile->effort += HEADER_EFFORT;
    if (tile->type == BLOCK_STORED) {
        const uint32_t start = (uint32_t)align_up(position + 3, 8) + 32;
        const uint32_t sizes = peek_bits(decoding->stream, start - 32);
        tile->stored_end = start + 8 * (sizes & 0xFFFF);
        if (((sizes ^ sizes >> 16) & 0xFFFF) == 0xFFFF)
            state.position = start;
    } else if (tile->type == BLOCK_FIXED) {
        state.position = position + 3;
        state.block = IN_FIXED_BLOCK + tile->is_last;
    } else if (tile->type == BLOCK_DYNAMIC) {
        state.position = open_dynamic_block(tile, decoding, position);
    }
    if (state.position == 0)
        state.block = GIVEN_UP;
    return state;
}

PORTABLE void close_block(struct tile *tile)
{
    tile->survey.exit.block = tile->is_last ? AFTER_LAST_BLOCK : BETWEEN_BLOCKS;
}

PORTABLE bool tile_is_done(const struct tile *tile)
{
    const struct state state = tile->survey.exit;
    return state.position >= tile->end || state.block == AFTER_LAST_BLOCK ||
           state.block == GIVEN_UP;
}

/* Where the next run goes, or NULL if the tile has too many. */
PORTABLE struct run *next_run(const struct tile *tile, const struct png_decoding *decoding,
                              int index)
{
    const int count = tile->survey.run_count;
    return count < MAX_TILE_RUNS ? &decoding->runs[index * MAX_TILE_RUNS + count] : NULL;
}

/* Moves the state on to `end`, over a run that inflates to `size` bytes. */
PORTABLE void add_run(struct tile *tile, struct run *run, uint32_t end, uint32_t size, int pieces)
{
    struct survey *survey = &tile->survey;
    if (size > 0 && !run) {
        survey->exit.block = GIVEN_UP;
    } else if (size > 0) {
        run->start = survey->exit.position;
        run->end = end;
        run->offset = survey->size;
        run->pieces = pieces;
        survey->size += size;
        survey->run_count++;
    }
    survey->exit.position = end;
}

/*
 * Reads headers and passes over stored blocks, until there are tokens to read or the tile is done.
 */
PORTABLE void seek_tokens(struct tile *tile, const struct png_decoding *decoding, int index)
{
    struct state *state = &tile->survey.exit;
    while (!tile_is_done(tile)) {
        if (tile->effort > decoding->most_effort) {
            state->block = GIVEN_UP;
            return;
        }
        if (state->block == BETWEEN_BLOCKS)
            *state = open_block(tile, decoding, state->position);
        if (state->block == GIVEN_UP || tile->type != BLOCK_STORED)
            return;

        const int end = clamp_int((int)tile->end, (int)state->position, (int)tile->stored_end);
        if ((uint32_t)end == tile->stored_end)
            close_block(tile);
        add_run(tile, next_run(tile, decoding, index), (uint32_t)end,
                ((uint32_t)end - state->position) / 8, 0);
    }
}

/* A thread for each length of each of the two codes. */
PORTABLE void build_codes(struct tile *tile)
{
    EACH_THREAD (thread, TILE_THREADS) {
        for (int i = thread; tile->type == BLOCK_FIXED && i < ALL_SYMBOLS; i += TILE_THREADS)
            tile->lengths[i] = fixed_length(i);
    }
    EACH_THREAD (thread, TILE_THREADS) {
        const int which = thread / 16, length = thread % 16;
        if (which > 1)
            continue;
        int count = 0;
        for (int i = which * FIRST_DISTANCE; i < (which ? ALL_SYMBOLS : FIRST_DISTANCE); i++)
            count += length > 0 && tile->lengths[i] == length;
        tile->length_counts[which][length] = (uint16_t)count;
    }
    EACH_THREAD (thread, TILE_THREADS) {
        const int which = thread / 16, length = thread % 16;
        if (which > 1)
            continue;
        struct code *code = which ? &tile->reader.codes.distances : &tile->reader.codes.literals;
        int limit = 0, place = 0;
        for (int i = 1; i <= length; i++) {
            limit += tile->length_counts[which][i] << (LONGEST_CODE - i);
            place += tile->length_counts[which][i - 1];
        }
        code->limits[length] = (uint16_t)limit;
        code->firsts[length] = (uint16_t)place;
        for (int i = which * FIRST_DISTANCE; i < (which ? ALL_SYMBOLS : FIRST_DISTANCE); i++)
            if (length > 0 && tile->lengths[i] == length)
                code->symbols[place++] = (uint16_t)(i - which * FIRST_DISTANCE);
    }
    EACH_THREAD (thread, TILE_THREADS)
        reader_fill_lookups(&tile->reader, thread);
}

PORTABLE void begin_run(struct tile *tile, const struct findings *findings, int index)
{
    const uint32_t origin = reader_origin(index);
    struct state *state = &tile->survey.exit;
    if (state->position < tile->first) {
        state->position =
            origin + lead_in(&tile->reader, state->position - origin, tile->first - origin);
        tile->survey.entry = *state;
    }
    /* The block is likely to end at the next header. If it does not, another run follows. */
    uint32_t end = tile->end;
    for (uint32_t i = 0; i < findings->count; i++)
        if (findings->starts[i] > state->position && findings->starts[i] < end)
            end = findings->starts[i];
    struct pieces *pieces = &tile->pieces;
    pieces->start = state->position - origin;
    pieces->end = end - origin;
    pieces->count = max_int(divide_up((int)pieces->end - (int)pieces->start, PIECE_BITS), 1);
}

PORTABLE void end_run(struct tile *tile, const struct png_decoding *decoding, int index)
{
    struct pieces *pieces = &tile->pieces;
    struct run *run = next_run(tile, decoding, index);
    EACH_THREAD (piece, TILE_THREADS) {
        if ((uint32_t)piece > pieces->last)
            pieces->sizes.values[piece] = 0;
    }
    sum_prefixes(&pieces->sizes, TILE_THREADS);
    EACH_THREAD (piece, TILE_THREADS) {
        if (!run)
            continue;
        copy_share(&run->codes, &tile->reader.codes, sizeof run->codes, piece, TILE_THREADS);
        if ((uint32_t)piece > pieces->last)
            continue;
        run->piece_offsets[piece] = pieces->sizes.values[piece];
        run->entries[piece] = pieces->entries[piece];
    }
    FIRST_THREAD
    {
        const uint32_t exit = pieces->exits[pieces->last];
        if (exit & EXIT_AT_END)
            close_block(tile);
        if (exit & EXIT_AT_FLAW)
            tile->survey.exit.block = GIVEN_UP;
        add_run(tile, run, reader_origin(index) + exit % EXIT_AT_END, pieces->sizes.total,
                (int)pieces->last + 1);
        seek_tokens(tile, decoding, index);
    }
}

/* An entry before the tile's first bit is a guess, and moves up to it. */
PORTABLE void enter_tile(struct tile *tile, const struct png_decoding *decoding, int index,
                         struct state entry)
{
    tile->first = (uint32_t)index * TILE_BITS;
    tile->end = (uint32_t)min_size(tile->first + TILE_BITS, stream_end(decoding));
    tile->effort = 0;
    tile->type = BLOCK_FIXED;
    tile->is_last = entry.block == IN_LAST_FIXED_BLOCK;
    if (entry.block > GIVEN_UP) {
        const struct state opened = open_block(tile, decoding, entry.block);
        entry.block = opened.block;
        entry.position = (uint32_t)max_size(entry.position, opened.position);
        if (tile->type == BLOCK_STORED)
            entry.position = (uint32_t)max_size(entry.position, tile->first);
        if (tile->type == BLOCK_STORED && entry.position > tile->stored_end)
            entry.block = GIVEN_UP;
    }
    const struct survey survey = {entry, entry, 0, 0, 0};
    tile->survey = survey;
    seek_tokens(tile, decoding, index);
}

PORTABLE void survey_tile(struct tile *tile, const struct png_decoding *decoding, int index,
                          struct state entry)
{
    FIRST_THREAD
    enter_tile(tile, decoding, index, entry);
    if (!tile_is_done(tile)) {
        EACH_THREAD (thread, TILE_THREADS)
            reader_load(&tile->reader, decoding, index, thread);
    }
    while (!tile_is_done(tile)) {
        build_codes(tile);
        FIRST_THREAD
        begin_run(tile, &decoding->findings[index], index);
        const int rounds =
            synchronise(&tile->pieces, &tile->reader, (int)(decoding->most_effort / ROUND_EFFORT));
        FIRST_THREAD
        {
            tile->effort += CODES_EFFORT + (uint32_t)rounds * ROUND_EFFORT;
            if (rounds == 0)
                tile->survey.exit.block = GIVEN_UP;
        }
        if (rounds > 0)
            end_run(tile, decoding, index);
    }
    FIRST_THREAD
    decoding->surveys[index] = tile->survey;
}
