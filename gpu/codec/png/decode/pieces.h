/*
 * Finds where each piece of a run has its first token, which is called its entry. Every piece is
 * read from a guessed entry, and then again from where the piece before it ended, until nothing
 * changes. This works because a Huffman decoder that starts at a wrong bit soon falls into step.
 */
#pragma once

#include "gpu/codec/png/decode/tokens.h"

enum {
    PIECE_LEAD_BITS = 192, /* Nearly always enough to fall into step. */

    /* Added to a piece's exit. */
    EXIT_AT_END = 1 << 29,
    EXIT_AT_FLAW = 1 << 30,

    /*
     * A flat area is one short token repeated, in which a wrong guess stays wrong, and a round
     * settles only one piece. So after a few rounds, each piece is scouted from several entries.
     */
    ROUNDS_BEFORE_SCOUTING = 6,
    SCOUT_LEAD_BITS = 64,
    SCOUTED_STARTS = 14,
    MAX_PATHS = 6,
    NO_ENTRY = 0xFF,
};

/* A way through a piece: from an entry of its own to one of the next piece. */
struct path {
    uint8_t from, to;
};

/* Positions are the reader's. */
struct pieces {
    uint32_t start, end; /* Of the run. */
    int count;
    uint8_t entries[TILE_THREADS]; /* In bits from the piece's start. */
    uint32_t exits[TILE_THREADS];
    struct prefix_sums sizes;
    uint32_t last; /* The first that meets the block's end or a flaw, or else the run's last. */

    uint16_t stale[TILE_THREADS]; /* Those whose entry has changed since they were read. */
    uint32_t stale_count, first_stale;
    struct path paths[TILE_THREADS][MAX_PATHS];
};

/* Guesses where the first token from `target` on starts, by reading from an earlier bit. */
PORTABLE uint32_t lead_in(const struct token_reader *reader, uint32_t position, uint32_t target)
{
    while (position < target)
        read_token(reader, &position);
    return position;
}

PORTABLE uint32_t first_bit(const struct pieces *pieces, int piece)
{
    return pieces->start + (uint32_t)piece * PIECE_BITS;
}

/* Not for the first piece, whose entry is known. */
PORTABLE uint8_t guess_entry(const struct pieces *pieces, const struct token_reader *reader,
                             int piece, uint32_t lead_bits)
{
    const uint32_t start = first_bit(pieces, piece);
    return (uint8_t)(lead_in(reader, start - lead_bits, start) - start);
}

/* Reads a piece without writing its bytes, whose number it adds to `size`. Returns its exit. */
PORTABLE uint32_t skim_piece(const struct pieces *pieces, const struct token_reader *reader,
                             int piece, uint32_t entry, uint32_t *size)
{
    const uint32_t end = piece_start(pieces->start, pieces->end, piece + 1);
    uint32_t position = first_bit(pieces, piece) + entry;
    while (position < end) {
        const struct token token = read_token(reader, &position);
        *size += token.size;
        if (token.size == 0)
            position += token.cell & ENTRY_END ? EXIT_AT_END : EXIT_AT_FLAW;
    }
    return position;
}

PORTABLE void scout_piece(struct pieces *pieces, const struct token_reader *reader, int piece)
{
    uint32_t entries = 0; /* A bit for each. Later ones than it can hold are too rare to matter. */
    for (uint32_t i = 0; i < SCOUTED_STARTS; i++)
        entries |= (uint32_t)(1ULL << guess_entry(pieces, reader, piece, SCOUT_LEAD_BITS + i));
    for (int i = 0; i < MAX_PATHS; i++, entries &= entries - 1) {
        struct path path = {NO_ENTRY, NO_ENTRY};
        if (entries) {
            uint32_t size = 0;
            path.from = (uint8_t)lowest_bit(entries);
            const uint32_t exit = skim_piece(pieces, reader, piece, path.from, &size);
            if (exit < EXIT_AT_END)
                path.to = (uint8_t)(exit - first_bit(pieces, piece + 1));
        }
        pieces->paths[piece][i] = path;
    }
}

/* Sets the entries after the first stale piece, whose own is right, as far as its paths lead. */
PORTABLE void follow_paths(struct pieces *pieces)
{
    uint8_t entry = pieces->entries[pieces->first_stale];
    for (int piece = (int)pieces->first_stale; piece + 1 < pieces->count; piece++) {
        uint8_t next = NO_ENTRY;
        UNROLLED
        for (int i = 0; i < MAX_PATHS; i++)
            next = pieces->paths[piece][i].from == entry ? pieces->paths[piece][i].to : next;
        if (next == NO_ENTRY)
            return;
        pieces->entries[piece + 1] = entry = next;
    }
}

PORTABLE void check_piece(struct pieces *pieces, int piece)
{
    if (pieces->exits[piece] >= EXIT_AT_END)
        lower_to(&pieces->last, (uint32_t)piece);
    if (piece == 0 || pieces->exits[piece - 1] >= EXIT_AT_END)
        return;
    const uint32_t entry = pieces->exits[piece - 1] - first_bit(pieces, piece);
    if (entry == pieces->entries[piece])
        return;
    pieces->entries[piece] = (uint8_t)entry;
    pieces->stale[fetch_and_add(&pieces->stale_count, 1)] = (uint16_t)piece;
    lower_to(&pieces->first_stale, (uint32_t)piece);
}

/*
 * Reads all pieces, or only the stale ones, and settles at least one more. Stale pieces are dealt
 * to the first threads, so that the other warps stay idle.
 */
PORTABLE void run_round(struct pieces *pieces, const struct token_reader *reader, bool all)
{
    const int count = all ? pieces->count : (int)pieces->stale_count;
    EACH_THREAD (thread, TILE_THREADS) {
        if (thread < count) {
            const int piece = all ? thread : pieces->stale[thread];
            uint32_t size = 0;
            pieces->exits[piece] = skim_piece(pieces, reader, piece, pieces->entries[piece], &size);
            pieces->sizes.values[piece] = size;
        }
        if (thread == 0) {
            pieces->stale_count = 0;
            pieces->first_stale = TILE_THREADS;
            pieces->last = (uint32_t)pieces->count - 1;
        }
    }
    EACH_THREAD (piece, TILE_THREADS) {
        if (piece < pieces->count)
            check_piece(pieces, piece);
    }
}

/* Settles the pieces up to the last. Returns the rounds that it took, or 0 if that was too many. */
PORTABLE int synchronise(struct pieces *pieces, const struct token_reader *reader, int most_rounds)
{
    EACH_THREAD (piece, TILE_THREADS) {
        if (piece < pieces->count)
            pieces->entries[piece] =
                piece == 0 ? 0 : guess_entry(pieces, reader, piece, PIECE_LEAD_BITS);
    }
    for (int round = 1; round <= most_rounds; round++) {
        run_round(pieces, reader, round == 1 || round > ROUNDS_BEFORE_SCOUTING);
        if (pieces->first_stale > pieces->last)
            return round;
        if (round == ROUNDS_BEFORE_SCOUTING) {
            EACH_THREAD (piece, TILE_THREADS) {
                if ((uint32_t)piece >= pieces->first_stale && piece + 1 < pieces->count)
                    scout_piece(pieces, reader, piece);
            }
        }
        if (round >= ROUNDS_BEFORE_SCOUTING) {
            FIRST_THREAD
            follow_paths(pieces);
        }
    }
    return 0;
}
