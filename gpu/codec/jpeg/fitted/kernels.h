/*
 * The kernels that turn the kept blocks into scans. A thread block has one strip of one scan.
 * Two of them count the symbols, the host makes codes of the counts, and two more write.
 */
#pragma once

#include "gpu/codec/block.h"
#include "gpu/codec/jpeg/fitted/scans.h"

#define FITTED_COUNTING_KERNELS(RUN, encoding)                                                     \
    RUN(count_symbols, struct scan_strip, (encoding)->strips, STRIP_BLOCKS)                        \
    RUN(find_runs, struct scan_strip, (encoding)->scan_count > 1 ? (encoding)->strips : 0,         \
        STRIP_BLOCKS)

#define FITTED_WRITING_KERNELS(RUN, encoding)                                                      \
    RUN(measure_scans, struct scan_strip, (encoding)->strips, STRIP_BLOCKS)                        \
    RUN(write_scans, struct scan_strip, (encoding)->strips, STRIP_BLOCKS)

enum {
    SYMBOL_WORDS = sizeof(struct scan_symbols) / sizeof(uint32_t)
};

struct scan_strip {
    struct scan_symbols symbols;
    struct prefix_sums sums;
};

/* Where a strip lies. */
struct strip_place {
    const struct fitted_scan *scan;
    struct scan_symbols *symbols; /* Those of the whole scan. */
    int first, count;             /* Its blocks, by their numbers in the scan. */
    int entry;                    /* Of its first block, in `endings`, `runs` and `offsets`. */
};

PORTABLE struct strip_place place_strip(const struct fitted_encoding *job, int index)
{
    int number = job->scan_count - 1;
    while (job->scans[number].first_strip > index)
        number--;
    const struct fitted_scan *scan = &job->scans[number];
    const int first = (index - scan->first_strip) * STRIP_BLOCKS;
    const struct strip_place place = {scan, &job->symbols[number], first,
                                      min_int(scan->blocks - first, STRIP_BLOCKS),
                                      index * STRIP_BLOCKS};
    return place;
}

PORTABLE void clear_counts(struct scan_strip *strip)
{
    EACH_THREAD (thread, STRIP_BLOCKS)
        for (int i = thread; i < SYMBOL_WORDS; i += STRIP_BLOCKS)
            ((uint32_t *)&strip->symbols)[i] = 0;
}

PORTABLE void add_counts(const struct scan_strip *strip, struct scan_symbols *totals)
{
    const uint32_t *counts = (const uint32_t *)&strip->symbols;
    EACH_THREAD (thread, STRIP_BLOCKS)
        for (int i = thread; i < SYMBOL_WORDS; i += STRIP_BLOCKS)
            if (counts[i] > 0)
                add_in_place((uint32_t *)totals + i, counts[i]);
}

/* Counts all but the symbols of runs, and notes how each block ends. */
PORTABLE void count_symbols(struct scan_strip *strip, const struct fitted_encoding *job, int index)
{
    const struct strip_place at = place_strip(job, index);
    clear_counts(strip);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        if (thread >= at.count)
            continue;
        struct bit_writer writer = {NULL, 0, true};
        job->endings[at.entry + thread] =
            put_scan_block(&writer, &strip->symbols, &job->kept, at.scan, at.first + thread, 0);
        job->runs[at.entry + thread] = 0;
        add_in_place(&strip->symbols.other_bits, (uint32_t)writer.position);
    }
    add_counts(strip, at.symbols);
}

/* A block that starts a run goes on through all the runs up to the next block with symbols. */
PORTABLE void find_runs(struct scan_strip *strip, const struct fitted_encoding *job, int index)
{
    const struct strip_place at = place_strip(job, index);
    if (at.scan->first == 0)
        return;
    const uint8_t *endings = &job->endings[at.entry - at.first];
    uint16_t *runs = &job->runs[at.entry - at.first];
    clear_counts(strip);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        int start = at.first + thread;
        if (thread >= at.count || !starts_runs(endings, start))
            continue;
        struct bit_writer writer = {NULL, 0, true};
        do {
            const int length = run_end(endings, start, at.scan->blocks) - start;
            put_run(&writer, strip->symbols.tables[at.scan->component > 0].ac, length);
            runs[start] = (uint16_t)length;
            start += length;
        } while (start < at.scan->blocks && !(endings[start] & HAS_SYMBOLS));
        add_in_place(&strip->symbols.other_bits, (uint32_t)writer.position);
    }
    add_counts(strip, at.symbols);
}

/* Finds each block's place in its strip, and clears the stream. */
PORTABLE void measure_scans(struct scan_strip *strip, const struct fitted_encoding *job, int index)
{
    const struct strip_place at = place_strip(job, index);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        copy_share(&strip->symbols, at.symbols, sizeof strip->symbols, thread, STRIP_BLOCKS);
        for (int i = at.entry + thread; 4 * (uint32_t)i < stream_bytes(job);
             i += job->strips * STRIP_BLOCKS)
            job->stream[i] = 0;
    }
    EACH_THREAD (thread, STRIP_BLOCKS) {
        struct bit_writer writer = {NULL, 0, false};
        if (thread < at.count)
            put_scan_block(&writer, &strip->symbols, &job->kept, at.scan, at.first + thread,
                           job->runs[at.entry + thread]);
        strip->sums.values[thread] = (uint32_t)writer.position;
    }
    sum_prefixes(&strip->sums, STRIP_BLOCKS);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        job->offsets[at.entry + thread] = strip->sums.values[thread];
        if (thread == 0)
            job->strip_bits[index] = strip->sums.total;
    }
}

PORTABLE void write_scans(struct scan_strip *strip, const struct fitted_encoding *job, int index)
{
    const struct strip_place at = place_strip(job, index);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        copy_share(&strip->symbols, at.symbols, sizeof strip->symbols, thread, STRIP_BLOCKS);
        uint32_t earlier_bits = 0;
        for (int i = at.scan->first_strip + thread; i < index; i += STRIP_BLOCKS)
            earlier_bits += job->strip_bits[i];
        strip->sums.values[thread] = earlier_bits;
    }
    sum_prefixes(&strip->sums, STRIP_BLOCKS);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        if (thread >= at.count)
            continue;
        const uint32_t bit =
            8 * at.scan->start + strip->sums.total + job->offsets[at.entry + thread];
        struct bit_writer writer = {&job->stream[bit / 32], (int)(bit % 32), false};
        put_scan_block(&writer, &strip->symbols, &job->kept, at.scan, at.first + thread,
                       job->runs[at.entry + thread]);
        const int padding = -writer.position & 7;
        if (at.first + thread == at.scan->blocks - 1 && padding > 0)
            put_bits(&writer, (1U << padding) - 1, padding);
    }
}
