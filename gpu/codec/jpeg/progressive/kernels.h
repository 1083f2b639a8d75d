/*
 * A thread block reads one interval of a first scan, as read_tiles does a sequential scan: each
 * thread skims a piece from a guessed state, and again from its neighbour's exit until no state
 * changes. A prefix sum then tells each piece its first block.
 */
#pragma once

#include "gpu/codec/block.h"
#include "gpu/codec/jpeg/progressive/decoding.h"

#define FIRST_SCAN_KERNELS(RUN, decoding)                                                          \
    RUN(read_first_scan, struct interval_reader, (decoding)->interval_count, INTERVAL_PIECES)

#define REFINING_KERNELS(RUN, decoding)                                                            \
    RUN(refine_blocks, struct unshared, divide_up((decoding)->grid.blocks, REFINING_THREADS),      \
        REFINING_THREADS)

enum {
    INTERVAL_PIECES = MAX_SUMMED_VALUES,
    SHORTEST_PIECE_BITS = 256,
    /* Data that stays out of step for longer than both of these is read sooner on the host. */
    MOST_ROUNDS = 8,
    MOST_ASTRAY_BITS = INTERVAL_PIECES * SHORTEST_PIECE_BITS,
    REFINING_THREADS = 128
};

struct interval_reader {
    struct first_scan scan;
    struct huffman_code lookup[1 << CODE_BITS];
    /* A state is a count of bits from the start of a piece, times 64, plus the next coefficient. */
    uint32_t exits[INTERVAL_PIECES];
    struct prefix_sums units;
};

/* A thread's way through its piece. */
struct piece_walk {
    const uint32_t *words;
    uint32_t position, end;
    int next;
};

/* What one code does. A flaw ends its block too, so that a wrong guess can get back in step. */
struct band_step {
    int place, value;
    uint32_t ended_blocks;
    bool flawed;
};

PORTABLE uint32_t piece_bits(const struct scan_interval *interval)
{
    return (uint32_t)max_int(divide_up((int)(interval->bits / 8), INTERVAL_PIECES) * 8,
                             SHORTEST_PIECE_BITS);
}

PORTABLE struct piece_walk enter_piece(const struct progressive_decoding *job,
                                       const struct scan_interval *interval, int piece,
                                       uint32_t state)
{
    const uint32_t start = (uint32_t)piece * piece_bits(interval);
    const struct piece_walk walk = {
        job->shared.words + interval->first_word, start + state / 64,
        (uint32_t)min_size(start + piece_bits(interval), interval->bits), (int)(state % 64)};
    return walk;
}

PORTABLE struct band_step take_step(const struct interval_reader *reader, struct piece_walk *walk)
{
    const struct first_scan *scan = &reader->scan;
    const uint32_t *words = walk->words + walk->position / 32;
    const uint32_t window =
        funnel(pick_bytes(words[0], 0, 0x0123), pick_bytes(words[1], 0, 0x0123), walk->position);
    struct huffman_code code = reader->lookup[window >> (32 - CODE_BITS)];
    if (code.length == 0)
        code = huffman_search(&scan->table, window >> 16);

    const uint32_t size = code.symbol & 15, zeros = code.symbol >> 4;
    const bool is_run = size == 0 && zeros != 15;
    const uint32_t length = (uint32_t)max_int(code.length, 1) + (is_run ? zeros : size);
    const uint32_t bits = window >> (32 - length);
    struct band_step step = {walk->next + (is_run ? 0 : (int)zeros), huffman_value(bits, size)};
    step.flawed = code.length == 0 || (int)size + scan->shift > 14 || step.place > scan->last;
    step.ended_blocks =
        is_run ? (1U << zeros) + (bits & ((1U << zeros) - 1)) : step.place >= scan->last;
    walk->position += length;
    walk->next = step.ended_blocks > 0 ? scan->first : step.place + 1;
    return step;
}

/* Notes the state in which the piece ends, and how many blocks end in it. */
PORTABLE void skim_first_scan(struct interval_reader *reader, struct piece_walk walk,
                              uint32_t most_units, int piece)
{
    uint32_t units = 0;
    while (walk.position < walk.end)
        units = (uint32_t)min_size(units + take_step(reader, &walk).ended_blocks, most_units);
    reader->exits[piece] = (walk.position - walk.end) * 64 + (uint32_t)walk.next;
    reader->units.values[piece] = units;
}

/* False at a flaw. What follows the interval's last block is padding. */
PORTABLE bool write_first_scan(const struct interval_reader *reader,
                               const struct progressive_decoding *job,
                               const struct scan_interval *interval, struct piece_walk walk,
                               uint32_t unit)
{
    const struct first_scan *scan = &reader->scan;
    while (walk.position < walk.end && unit < (uint32_t)interval->end_unit) {
        const struct band_step step = take_step(reader, &walk);
        if (step.flawed || walk.position > interval->bits)
            return false;
        if (step.value != 0) {
            const int index =
                block_index(&job->grid, scan->component, (int)unit % scan->units_across,
                            (int)unit / scan->units_across);
            job->blocks[index].coefficients[step.place] =
                (int16_t)(step.value * (1 << scan->shift));
            or_in_place((uint32_t *)&job->shared.nonzero[index] + step.place / 32,
                        1U << step.place % 32);
        }
        unit += step.ended_blocks;
    }
    return true;
}

PORTABLE void load_first_scan(struct interval_reader *reader, const struct first_scan *scan)
{
    EACH_THREAD (thread, INTERVAL_PIECES) {
        copy_share(&reader->scan, scan, sizeof *scan, thread, INTERVAL_PIECES);
        for (int i = thread; i < 1 << CODE_BITS; i += INTERVAL_PIECES) {
            reader->lookup[i] = huffman_search(&scan->table, (uint32_t)i << (16 - CODE_BITS));
            if (reader->lookup[i].length > CODE_BITS)
                reader->lookup[i].length = 0;
        }
    }
}

PORTABLE void read_first_scan(struct interval_reader *reader,
                              const struct progressive_decoding *job, int index)
{
    const struct scan_interval interval = job->shared.intervals[index];
    const uint32_t units = (uint32_t)(interval.end_unit - interval.first_unit);
    const int most_rounds = max_int(MOST_ROUNDS, (int)(MOST_ASTRAY_BITS / piece_bits(&interval)));
    load_first_scan(reader, &job->shared.scans[interval.scan]);

    uint32_t entries[KEPT(INTERVAL_PIECES)];
    bool stale[KEPT(INTERVAL_PIECES)];
    EACH_THREAD (piece, INTERVAL_PIECES) {
        entries[OWN(piece)] = (uint32_t)reader->scan.first;
        stale[OWN(piece)] = (uint32_t)piece * piece_bits(&interval) < interval.bits;
        reader->units.values[piece] = 0;
    }
    for (int round = 0; round < most_rounds && any_thread(stale, INTERVAL_PIECES); round++) {
        EACH_THREAD (piece, INTERVAL_PIECES)
            if (stale[OWN(piece)])
                skim_first_scan(reader, enter_piece(job, &interval, piece, entries[OWN(piece)]),
                                units, piece);
        EACH_THREAD (piece, INTERVAL_PIECES) {
            const bool follows =
                piece > 0 && (uint32_t)piece * piece_bits(&interval) < interval.bits;
            stale[OWN(piece)] = follows && reader->exits[piece - 1] != entries[OWN(piece)];
            if (stale[OWN(piece)])
                entries[OWN(piece)] = reader->exits[piece - 1];
        }
    }

    sum_prefixes(&reader->units, INTERVAL_PIECES);
    EACH_THREAD (piece, INTERVAL_PIECES)
        if (stale[OWN(piece)] || reader->units.total < units ||
            !write_first_scan(reader, job, &interval,
                              enter_piece(job, &interval, piece, entries[OWN(piece)]),
                              (uint32_t)interval.first_unit + reader->units.values[piece]))
            *job->rejected = 1;
}

PORTABLE void refine_block(struct block *block, const struct refinement *refinement)
{
    uint64_t places = 0;
    for (int shift = 0; shift < REFINED_BITS; shift++)
        places |= refinement->bits[shift];
    for (; places; places &= places - 1) {
        const int place = lowest_of_64(places);
        int gain = 0;
        for (int shift = 0; shift < REFINED_BITS; shift++)
            gain |= (int)(refinement->bits[shift] >> place & 1) << shift;
        const int value = block->coefficients[place];
        const bool is_negative = value < 0 || refinement->negative >> place & 1;
        block->coefficients[place] = (int16_t)(is_negative ? value - gain : value + gain);
    }
}

PORTABLE void refine_blocks(struct unshared *unused, const struct progressive_decoding *job,
                            int index)
{
    (void)unused;
    EACH_THREAD (thread, REFINING_THREADS) {
        const int block = index * REFINING_THREADS + thread;
        if (block < job->grid.blocks) {
            const struct refinement refinement = job->shared.refinements[block];
            refine_block(&job->blocks[block], &refinement);
        }
    }
}
