/*
 * Lists both partitions' decisions. One kernel counts them, one chooses the probabilities and
 * gives each macroblock its place, and one writes them. A lane has one part of a macroblock.
 */
#pragma once

#include "gpu/codec/webp/header.h"
#include "gpu/codec/webp/team.h"

enum {
    LISTED_PER_TEAM = 4 * TEAM_WARPS /* Macroblocks. */
};

/* A team's shared memory. */
struct counters {
    struct tally tally;
    struct macroblock macroblocks[TEAM_WARPS];
    uint16_t counts[TEAM_WARPS][PARTS];
};

PORTABLE void count_macroblock(struct counters *counters, const struct webp_encoding *encoding,
                               int warp, int index)
{
    struct macroblock *macroblock = &counters->macroblocks[warp];
    uint16_t *counts = counters->counts[warp];
    EACH_LANE (lane)
        copy_share(macroblock, &encoding->macroblocks[index], sizeof *macroblock, lane, LANES);
    EACH_LANE (part) {
        struct sink sink = counting_sink(&counters->tally);
        put_part(&sink, macroblock, part);
        counts[part] = (uint16_t)sink.total;
    }
    EACH_LANE (part) {
        const int partition = partition_of_part(part);
        int start = 0;
        UNROLLED
        for (int i = 0; i < PARTS; i++)
            start += i < part && partition_of_part(i) == partition ? counts[i] : 0;
        encoding->part_starts[(size_t)index * PARTS + part] = (uint16_t)start;
        if (part == PART_HEADER - 1 || part == PARTS - 1)
            encoding->starts[partition][index] = (uint32_t)(start + counts[part]);
    }
}

PORTABLE int end_of_team(const struct webp_encoding *encoding, int team)
{
    return min_int((team + 1) * LISTED_PER_TEAM, encoding->macroblock_count);
}

PORTABLE void count_decisions(struct counters *counters, const struct webp_encoding *encoding,
                              int team)
{
    uint32_t(*branches)[2] = counters->tally.branches;
    EACH_THREAD (thread, TEAM)
        for (int i = thread; i < 2 * NODES; i += TEAM)
            branches[i / 2][i % 2] = 0;
    EACH_WARP (warp)
        for (int i = team * LISTED_PER_TEAM + warp; i < end_of_team(encoding, team);
             i += TEAM_WARPS)
            count_macroblock(counters, encoding, warp, i);
    EACH_THREAD (thread, TEAM)
        for (int i = thread; i < 2 * NODES; i += TEAM)
            if (branches[i / 2][i % 2] > 0)
                add_in_place(&encoding->counts->coded.branches[i / 2][i % 2],
                             branches[i / 2][i % 2]);
}

/* Each thread's count of decisions, and then its first. */
struct planner {
    uint8_t probabilities[NODES];
    uint64_t header[TEAM];
    uint64_t macroblocks[PARTITIONS][TEAM];
    bool overflowed;
};

PORTABLE int share_start(int count, int thread)
{
    return (int)((int64_t)count * thread / TEAM);
}

/* Returns where the last ends. */
PORTABLE uint64_t counts_to_starts(uint64_t *counts, uint64_t start)
{
    for (int i = 0; i < TEAM; i++) {
        const uint64_t count = counts[i];
        counts[i] = start;
        start += count;
    }
    return start;
}

PORTABLE void count_share(struct planner *planner, const struct webp_encoding *encoding, int thread)
{
    struct sink sink = counting_sink(NULL);
    put_header_share(&sink, encoding, planner->probabilities, thread);
    planner->header[thread] = (uint64_t)sink.total;

    const int end = share_start(encoding->macroblock_count, thread + 1);
    for (int partition = 0; partition < PARTITIONS; partition++) {
        uint64_t count = 0;
        for (int i = share_start(encoding->macroblock_count, thread); i < end; i++)
            count += encoding->starts[partition][i];
        planner->macroblocks[partition][thread] = count;
    }
}

PORTABLE void place_partitions(struct planner *planner, const struct webp_encoding *encoding)
{
    struct frame_plan *plan = encoding->plan;
    const uint64_t header_end = counts_to_starts(planner->header, 0);
    const uint64_t modes_end = counts_to_starts(planner->macroblocks[PARTITION_MODES], header_end);
    const uint64_t tokens_start = align_up(modes_end, CHUNK_DECISIONS);
    const uint64_t end = counts_to_starts(planner->macroblocks[PARTITION_TOKENS], tokens_start);
    plan->first_decisions[PARTITION_MODES] = 0;
    plan->decision_counts[PARTITION_MODES] = (uint32_t)modes_end;
    plan->first_decisions[PARTITION_TOKENS] = (uint32_t)tokens_start;
    plan->decision_counts[PARTITION_TOKENS] = (uint32_t)(end - tokens_start);
    plan->overflowed = planner->overflowed = end >= encoding->decision_room;
}

PORTABLE void place_share(const struct planner *planner, const struct webp_encoding *encoding,
                          int thread)
{
    struct sink sink = writing_sink(NULL, &encoding->decisions[planner->header[thread]]);
    put_header_share(&sink, encoding, planner->probabilities, thread);

    const int end = share_start(encoding->macroblock_count, thread + 1);
    for (int partition = 0; partition < PARTITIONS; partition++) {
        uint32_t start = (uint32_t)planner->macroblocks[partition][thread];
        for (int i = share_start(encoding->macroblock_count, thread); i < end; i++) {
            const uint32_t count = encoding->starts[partition][i];
            encoding->starts[partition][i] = start;
            start += count;
        }
    }
}

/* For one team. */
PORTABLE void plan_frame(struct planner *planner, const struct webp_encoding *encoding)
{
    EACH_THREAD (thread, TEAM)
        for (int i = thread; i < NODES; i += TEAM)
            encoding->plan->probabilities[i] = planner->probabilities[i] =
                choose_probability(&encoding->counts->coded, i);
    EACH_THREAD (thread, TEAM)
        count_share(planner, encoding, thread);
    FIRST_THREAD
    place_partitions(planner, encoding);
    EACH_THREAD (thread, TEAM)
        if (!planner->overflowed)
            place_share(planner, encoding, thread);
}

/* A team's shared memory. */
struct writers {
    uint8_t probabilities[NODES];
    struct macroblock macroblocks[TEAM_WARPS];
};

PORTABLE void write_macroblock(struct writers *writers, const struct webp_encoding *encoding,
                               int warp, int index)
{
    struct macroblock *macroblock = &writers->macroblocks[warp];
    EACH_LANE (lane)
        copy_share(macroblock, &encoding->macroblocks[index], sizeof *macroblock, lane, LANES);
    EACH_LANE (part) {
        const uint32_t start = encoding->starts[partition_of_part(part)][index] +
                               encoding->part_starts[(size_t)index * PARTS + part];
        struct sink sink = writing_sink(writers->probabilities, &encoding->decisions[start]);
        put_part(&sink, macroblock, part);
    }
}

PORTABLE void write_decisions(struct writers *writers, const struct webp_encoding *encoding,
                              int team)
{
    if (encoding->plan->overflowed)
        return;
    EACH_THREAD (thread, TEAM)
        for (int i = thread; i < NODES; i += TEAM)
            writers->probabilities[i] = encoding->plan->probabilities[i];
    EACH_WARP (warp)
        for (int i = team * LISTED_PER_TEAM + warp; i < end_of_team(encoding, team);
             i += TEAM_WARPS)
            write_macroblock(writers, encoding, warp, i);
}
