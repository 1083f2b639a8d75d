/*
 * Runs the boolean coder in parallel, with a thread for each chunk of a partition.
 *
 * A partition is one long number, to which each decision adds. What it adds, and at which bit,
 * depends on earlier decisions only through the coder's range. Few ranges can follow an unlikely
 * decision, so a chunk starts after one, and is traced from each of them. Linking the outcomes
 * then gives every chunk its true range and bit, and all chunks add their parts at once.
 */
#pragma once

#include "gpu/codec/webp/boolean.h"
#include "gpu/codec/webp/team.h"

enum {
    FIRST_RANGE = 255,
    CUT_WINDOW = 256, /* A chunk starts within this many decisions of its even place. */
    TRACERS = 16,     /* Threads that share the possible ranges of one chunk. */
    TRACER_GROUPS = TEAM / TRACERS,
};

PORTABLE int first_chunk(const struct frame_plan *plan, int partition)
{
    return (int)(plan->first_decisions[partition] / CHUNK_DECISIONS);
}

/* The last chunk takes in a rest that is shorter than the window. */
PORTABLE int chunk_count(const struct frame_plan *plan, int partition)
{
    return max_int((int)plan->decision_counts[partition] - CUT_WINDOW, 0) / CHUNK_DECISIONS + 1;
}

PORTABLE int all_chunks(const struct frame_plan *plan)
{
    return plan->overflowed
               ? 0
               : chunk_count(plan, PARTITION_MODES) + chunk_count(plan, PARTITION_TOKENS);
}

struct chunk_name {
    int partition;
    int index; /* In `chunks`. */
    bool is_first, is_last;
};

PORTABLE struct chunk_name name_chunk(const struct frame_plan *plan, int number)
{
    const int of_modes = chunk_count(plan, PARTITION_MODES);
    const int partition = number < of_modes ? PARTITION_MODES : PARTITION_TOKENS;
    const int within = number < of_modes ? number : number - of_modes;
    const struct chunk_name name = {partition, first_chunk(plan, partition) + within, within == 0,
                                    within == chunk_count(plan, partition) - 1};
    return name;
}

/* A team's shared memory. A cut is a decision's chance, times CUT_WINDOW, plus its offset. */
struct tracers {
    uint16_t cuts[TRACER_GROUPS][2][TRACERS];
};

PORTABLE uint16_t propose_cut(const uint16_t *decisions, int chunk, int tracer)
{
    int cut = UINT16_MAX;
    for (int i = tracer; i < CUT_WINDOW; i += TRACERS)
        cut = min_int(cut, (decisions[(size_t)chunk * CHUNK_DECISIONS + i] & 255) * CUT_WINDOW + i);
    return (uint16_t)cut;
}

/* Returns the decision after the least likely one. */
PORTABLE uint32_t agree_on_cut(const uint16_t *cuts, int chunk)
{
    int cut = UINT16_MAX;
    for (int i = 0; i < TRACERS; i++)
        cut = min_int(cut, cuts[i]);
    return (uint32_t)(chunk * CHUNK_DECISIONS + cut % CUT_WINDOW + 1);
}

PORTABLE uint32_t trace_range(const uint16_t *decisions, uint32_t start, uint32_t end,
                              uint32_t range)
{
    struct boolean_coder coder = {range, 0, 0, NULL, 0, NULL};
    code_decisions(&coder, decisions, start, end, false);
    return (uint32_t)coder.filled << 8 | coder.range;
}

PORTABLE void trace_chunk(const struct webp_encoding *encoding, struct chunk_name name,
                          const uint16_t *start_cuts, const uint16_t *end_cuts, int tracer)
{
    const struct frame_plan *plan = encoding->plan;
    const uint32_t first = plan->first_decisions[name.partition];
    const uint32_t start = name.is_first ? first : agree_on_cut(start_cuts, name.index);
    const uint32_t end = name.is_last ? first + plan->decision_counts[name.partition]
                                      : agree_on_cut(end_cuts, name.index + 1);
    const uint32_t before = name.is_first ? 0 : encoding->decisions[start - 1];
    const uint32_t least = name.is_first ? FIRST_RANGE : narrow_range(128, before);
    const uint32_t most = name.is_first ? FIRST_RANGE : narrow_range(255, before);

    struct chunk *chunk = &encoding->chunks[name.index];
    if (tracer == 0) {
        chunk->start = start;
        chunk->end = end;
        chunk->least_range = (uint8_t)least;
        chunk->most_range = (uint8_t)most;
    }
    for (uint32_t range = least + (uint32_t)tracer; range <= most; range += TRACERS)
        chunk->outcomes[range % 128] = trace_range(encoding->decisions, start, end, range);
}

/* Only the card knows how many chunks there are, so the teams go round until all are done. */
PORTABLE void trace_chunks(struct tracers *tracers, const struct webp_encoding *encoding, int team,
                           int teams)
{
    const int count = all_chunks(encoding->plan);
    for (int first = team * TRACER_GROUPS; first < count; first += teams * TRACER_GROUPS) {
        EACH_THREAD (thread, TEAM) {
            const int group = thread / TRACERS;
            const int tracer = thread % TRACERS;
            const struct chunk_name name =
                name_chunk(encoding->plan, min_int(first + group, count - 1));
            if (!name.is_first)
                tracers->cuts[group][0][tracer] =
                    propose_cut(encoding->decisions, name.index, tracer);
            if (!name.is_last)
                tracers->cuts[group][1][tracer] =
                    propose_cut(encoding->decisions, name.index + 1, tracer);
        }
        EACH_THREAD (thread, TEAM) {
            const int group = thread / TRACERS;
            if (first + group < count)
                trace_chunk(encoding, name_chunk(encoding->plan, first + group),
                            tracers->cuts[group][0], tracers->cuts[group][1], thread % TRACERS);
        }
    }
}

/* The coder between two decisions. */
struct coder_state {
    uint64_t bit;
    uint32_t range;
};

/* A team's shared memory. Each group of threads follows one stretch of the chunks. */
struct linkers {
    struct coder_state outcomes[TRACER_GROUPS][128];
    struct coder_state starts[TRACER_GROUPS + 1];
};

PORTABLE struct chunk *stretch_start(const struct webp_encoding *encoding, int partition, int group)
{
    const int count = chunk_count(encoding->plan, partition);
    return &encoding
                ->chunks[first_chunk(encoding->plan, partition) + count * group / TRACER_GROUPS];
}

PORTABLE struct coder_state follow_stretch(const struct webp_encoding *encoding, int partition,
                                           int group, struct coder_state state, bool is_true)
{
    const struct chunk *end = stretch_start(encoding, partition, group + 1);
    for (struct chunk *chunk = stretch_start(encoding, partition, group); chunk < end; chunk++) {
        const uint32_t outcome = chunk->outcomes[state.range % 128];
        if (is_true) {
            chunk->bit = (uint32_t)state.bit;
            chunk->range = (uint8_t)state.range;
        }
        state.bit += outcome >> 8;
        state.range = outcome & 255;
    }
    return state;
}

PORTABLE void link_stretches(struct linkers *linkers)
{
    struct coder_state state = {0, FIRST_RANGE};
    linkers->starts[0] = state;
    for (int i = 0; i < TRACER_GROUPS; i++) {
        const struct coder_state outcome = linkers->outcomes[i][state.range % 128];
        state.bit += outcome.bit;
        state.range = outcome.range;
        linkers->starts[i + 1] = state;
    }
}

/* A team links one partition's chunks, and clears the words that they will add to. */
PORTABLE void link_chunks(struct linkers *linkers, const struct webp_encoding *encoding,
                          int partition)
{
    if (encoding->plan->overflowed)
        return;
    EACH_THREAD (thread, TEAM) {
        const int group = thread / TRACERS;
        const struct chunk *first = stretch_start(encoding, partition, group);
        for (int range = first->least_range + thread % TRACERS; range <= first->most_range;
             range += TRACERS) {
            const struct coder_state state = {0, (uint32_t)range};
            linkers->outcomes[group][range % 128] =
                follow_stretch(encoding, partition, group, state, false);
        }
    }
    FIRST_THREAD
    link_stretches(linkers);
    EACH_THREAD (thread, TEAM) {
        if (thread < TRACER_GROUPS)
            follow_stretch(encoding, partition, thread, linkers->starts[thread], true);
        /* The last decision reaches 8 bits further, and some decoders read a byte ahead. */
        const uint64_t size = (linkers->starts[TRACER_GROUPS].bit + 7) / 8 + 2;
        if (thread == 0)
            encoding->plan->sizes[partition] = (uint32_t)size;
        const struct sixteen_bytes zeros = {{0, 0, 0, 0}};
        for (uint64_t i = (uint64_t)thread;
             16 * i < min_size(size, encoding->byte_rooms[partition]); i += TEAM)
            ((struct sixteen_bytes *)encoding->words[partition])[i] = zeros;
    }
}

PORTABLE bool partitions_fit(const struct webp_encoding *encoding)
{
    const struct frame_plan *plan = encoding->plan;
    return !plan->overflowed &&
           plan->sizes[PARTITION_MODES] <= encoding->byte_rooms[PARTITION_MODES] &&
           plan->sizes[PARTITION_TOKENS] <= encoding->byte_rooms[PARTITION_TOKENS];
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the coder adds to `words`. */
PORTABLE void code_chunk(const struct chunk *chunk, const uint16_t *decisions, uint32_t *words)
{
    uint64_t held[HELD_WORDS];
    struct boolean_coder coder = {chunk->range,           (int)(chunk->bit % 32) + 8, 0, held, 0,
                                  &words[chunk->bit / 32]};
    code_decisions(&coder, decisions, chunk->start, chunk->end, true);
    const uint64_t rest = coder.low << (40 - coder.filled);
    held[coder.held_count++] = rest >> 8;
    held[coder.held_count++] = (rest & 255) << 24;
    add_held_words(&coder);
}

PORTABLE void code_chunks(const struct webp_encoding *encoding, int thread, int threads)
{
    const int count = partitions_fit(encoding) ? all_chunks(encoding->plan) : 0;
    for (int i = thread; i < count; i += threads) {
        const struct chunk_name name = name_chunk(encoding->plan, i);
        code_chunk(&encoding->chunks[name.index], encoding->decisions,
                   encoding->words[name.partition]);
    }
}

/* A byte of the two partitions, one after the other. Past their end it is 0. */
PORTABLE uint32_t frame_byte(const struct webp_encoding *encoding, const uint32_t *sizes,
                             uint32_t at)
{
    if (at < sizes[PARTITION_MODES])
        return *stream_byte(encoding->words[PARTITION_MODES], (int)at);
    at -= sizes[PARTITION_MODES];
    return at < sizes[PARTITION_TOKENS] ? *stream_byte(encoding->words[PARTITION_TOKENS], (int)at)
                                        : 0;
}

/* The stores are wide, as they cross the bus. */
PORTABLE void send_partitions(const struct webp_encoding *encoding, int thread, int threads)
{
    const bool fit = partitions_fit(encoding);
    if (thread < PARTITIONS)
        encoding->sizes[thread] = fit ? encoding->plan->sizes[thread] : 0;
    if (!fit)
        return;
    const uint32_t sizes[PARTITIONS] = {encoding->plan->sizes[0], encoding->plan->sizes[1]};
    for (uint32_t at = 16 * (uint32_t)thread; at < sizes[0] + sizes[1];
         at += 16 * (uint32_t)threads) {
        struct sixteen_bytes bytes = {{0, 0, 0, 0}};
        UNROLLED
        for (uint32_t i = 0; i < 16; i++)
            bytes.words[i / 4] |= frame_byte(encoding, sizes, at + i) << i % 4 * 8;
        uint8_t *out = at < encoding->near_size ? encoding->near : encoding->far;
        *(struct sixteen_bytes *)&out[at] = bytes;
    }
}
