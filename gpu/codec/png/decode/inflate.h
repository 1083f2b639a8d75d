/* The kernels that turn the stream into cells. No thread block waits for another. */
#pragma once

#include "gpu/codec/png/decode/survey.h"

struct guesser {
    struct tile tile;
    uint32_t block;
};

/* Surveys a tile as if it began in the last block that was found before it. */
PORTABLE void guess_tile(struct guesser *guesser, const struct png_decoding *decoding, int index)
{
    const uint32_t first_header = 8 * ZLIB_HEADER_BYTES;
    FIRST_THREAD
    guesser->block = first_header;
    EACH_THREAD (thread, TILE_THREADS) {
        for (int i = thread; i < index; i += TILE_THREADS)
            raise_to(&guesser->block, decoding->last_headers[i]);
    }
    const struct state start = {first_header, BETWEEN_BLOCKS};
    const struct state guess = {reader_origin(index), guesser->block};
    survey_tile(&guesser->tile, decoding, index, index == 0 ? start : guess);
}

struct chain {
    struct tile tile;
    uint32_t first_wrong;
};

/* Surveys again each tile whose entry is not the exit of the one before. False if it gives up. */
PORTABLE bool mend_guesses(struct chain *chain, const struct png_decoding *decoding)
{
    const struct survey *surveys = decoding->surveys;
    uint32_t effort = 0;
    for (int next = 1; next < decoding->tiles;) {
        const int end = min_int(next + TILE_THREADS, decoding->tiles);
        FIRST_THREAD
        chain->first_wrong = (uint32_t)end;
        EACH_THREAD (thread, TILE_THREADS) {
            const int i = next + thread;
            if (i < end && (surveys[i].entry.position != surveys[i - 1].exit.position ||
                            surveys[i].entry.block != surveys[i - 1].exit.block))
                lower_to(&chain->first_wrong, (uint32_t)i);
        }
        next = (int)chain->first_wrong;
        if (next == end)
            continue;
        if (surveys[next - 1].exit.block == GIVEN_UP || effort > decoding->most_effort)
            return false;
        survey_tile(&chain->tile, decoding, next, surveys[next - 1].exit);
        effort += HEADER_EFFORT + chain->tile.effort;
        next++;
    }
    const struct state last = surveys[decoding->tiles - 1].exit;
    return last.block == AFTER_LAST_BLOCK && align_up(last.position, 8) == stream_end(decoding);
}

/* Gives each tile its offset, and returns the sum of their sizes. */
PORTABLE uint64_t place_tiles(struct prefix_sums *sums, const struct png_decoding *decoding)
{
    /* A match takes two bits at least, so the sizes of this many tiles fit a word. */
    const int at_once = UINT32_MAX / ((TILE_BITS / 2 + 1) * LONGEST_MATCH);
    uint64_t size = 0;
    for (int first = 0; first < decoding->tiles; first += at_once) {
        const int count = min_int(at_once, decoding->tiles - first);
        struct survey *surveys = decoding->surveys + first;
        EACH_THREAD (thread, TILE_THREADS)
            sums->values[thread] = thread < count ? surveys[thread].size : 0;
        sum_prefixes(sums, TILE_THREADS);
        EACH_THREAD (thread, TILE_THREADS) {
            if (thread < count)
                surveys[thread].offset = (uint32_t)size + sums->values[thread];
        }
        size += sums->total;
    }
    return size;
}

/* One thread block. Unless it succeeds, all later kernels do nothing. */
PORTABLE void chain_tiles(struct chain *chain, const struct png_decoding *decoding, int index)
{
    (void)index;
    const bool chained =
        mend_guesses(chain, decoding) &&
        place_tiles(&chain->tile.pieces.sizes, decoding) == decoding->inflated_size;
    FIRST_THREAD
    {
        decoding->progress->chained = chained;
        if (!chained)
            *decoding->declined = 1;
    }
}

PORTABLE void write_piece(const struct token_reader *reader, const struct run *run, int index,
                          int piece, uint16_t *cells, uint32_t offset)
{
    const uint32_t run_start = run->start - reader_origin(index);
    const uint32_t run_end = run->end - reader_origin(index);
    const uint32_t end =
        piece + 1 == run->pieces ? run_end : piece_start(run_start, run_end, piece + 1);
    uint32_t position = piece_start(run_start, run_end, piece) + run->entries[piece];
    offset += run->piece_offsets[piece];
    while (position < end) {
        const struct token token = read_token(reader, &position);
        const uint32_t next = offset + token.size;
        for (; offset < next; offset = (offset | (CELL_GROUP - 1)) + 1)
            cells[offset] = (uint16_t)token.cell;
        offset = next;
    }
}

/* Reads the tile's tokens once more, now from positions that are certain. */
PORTABLE void write_cells(struct token_reader *reader, const struct png_decoding *decoding,
                          int index)
{
    if (!decoding->progress->chained)
        return;
    EACH_THREAD (thread, TILE_THREADS)
        reader_load(reader, decoding, index, thread);
    const struct survey survey = decoding->surveys[index];
    for (int i = 0; i < survey.run_count; i++) {
        const struct run *run = &decoding->runs[index * MAX_TILE_RUNS + i];
        const uint32_t offset = survey.offset + run->offset;
        if (run->pieces == 0) {
            const uint8_t *bytes = (const uint8_t *)decoding->stream + run->start / 8;
            const uint32_t size = (run->end - run->start) / 8;
            EACH_THREAD (thread, TILE_THREADS) {
                for (uint32_t j = (uint32_t)thread; j < size; j += TILE_THREADS)
                    decoding->cells[offset + j] = CELL_LITERAL + bytes[j];
            }
            continue;
        }
        EACH_THREAD (thread, TILE_THREADS)
            copy_share(&reader->codes, &run->codes, sizeof run->codes, thread, TILE_THREADS);
        EACH_THREAD (thread, TILE_THREADS)
            reader_fill_lookups(reader, thread);
        EACH_THREAD (piece, TILE_THREADS) {
            if (piece < run->pieces)
                write_piece(reader, run, index, piece, decoding->cells, offset);
        }
    }
}
