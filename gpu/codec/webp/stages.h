/* The encoder as a list of launches, each a grid of teams. */
#pragma once

#include "gpu/codec/webp/chunks.h"
#include "gpu/codec/webp/costs.h"
#include "gpu/codec/webp/decisions.h"
#include "gpu/codec/webp/source.h"
#include "gpu/codec/webp/wavefront.h"

/* In their order. */
enum stage {
    STAGE_BEGIN,   /* Clears the counts, and prices tokens by the default probabilities. */
    STAGE_CONVERT, /* source.h */
    STAGE_SAMPLE,  /* wavefront.h */
    STAGE_PRICE,   /* costs.h */
    STAGE_SEARCH,  /* wavefront.h */
    STAGE_COUNT,   /* This and the next two are in decisions.h. */
    STAGE_PLAN,
    STAGE_WRITE,
    STAGE_TRACE, /* This and the rest are in chunks.h. */
    STAGE_LINK,
    STAGE_CODE,
    STAGE_SEND,
    STAGES
};

/* A row runs about two macroblocks behind the one above, so more warps would mostly wait. */
PORTABLE int searching_warps(const struct webp_encoding *encoding)
{
    return min_int(divide_up(encoding->across, 2), encoding->down);
}

PORTABLE int stage_teams(const struct webp_encoding *encoding, enum stage stage)
{
    const int macroblocks = encoding->macroblock_count;
    const int likely_chunks = macroblocks + 8;
    switch (stage) {
    case STAGE_CONVERT:
        return divide_up(macroblocks, TEAM_WARPS);
    case STAGE_BEGIN:
    case STAGE_PRICE:
        return divide_up(COST_ENTRIES, TEAM);
    case STAGE_SAMPLE:
        return divide_up(encoding->sample_count, TEAM_WARPS);
    case STAGE_SEARCH:
        return divide_up(searching_warps(encoding), TEAM_WARPS);
    case STAGE_COUNT:
    case STAGE_WRITE:
        return divide_up(macroblocks, LISTED_PER_TEAM);
    case STAGE_PLAN:
        return 1;
    case STAGE_TRACE:
        return divide_up(likely_chunks, TRACER_GROUPS);
    case STAGE_LINK:
        return PARTITIONS;
    default:
        return divide_up(likely_chunks, TEAM);
    }
}

/* The shared memory of each team. */
PORTABLE size_t stage_memory_size(enum stage stage)
{
    switch (stage) {
    case STAGE_CONVERT:
        return TEAM_WARPS * sizeof(struct conversion);
    case STAGE_SAMPLE:
    case STAGE_SEARCH:
        return sizeof(struct searchers);
    case STAGE_COUNT:
        return sizeof(struct counters);
    case STAGE_PLAN:
        return sizeof(struct planner);
    case STAGE_WRITE:
        return sizeof(struct writers);
    case STAGE_TRACE:
        return sizeof(struct tracers);
    case STAGE_LINK:
        return sizeof(struct linkers);
    default:
        return 0;
    }
}

PORTABLE void clear_counts(struct frame_counts *counts, int thread, int threads)
{
    for (int i = thread; i < (int)(sizeof *counts / 4); i += threads)
        ((word_of_bytes *)counts)[i] = 0;
}

PORTABLE void run_team(const struct webp_encoding *encoding, enum stage stage, void *memory,
                       int team, int teams)
{
    switch (stage) {
    case STAGE_CONVERT:
        EACH_WARP (warp)
            if (team * TEAM_WARPS + warp < encoding->macroblock_count)
                convert_macroblock((struct conversion *)memory + warp, encoding,
                                   team * TEAM_WARPS + warp);
        break;
    case STAGE_BEGIN:
        EACH_THREAD (thread, TEAM) {
            clear_counts(encoding->counts, team * TEAM + thread, teams * TEAM);
            price_entry(encoding, NULL, team * TEAM + thread);
        }
        break;
    case STAGE_PRICE:
        EACH_THREAD (thread, TEAM)
            price_entry(encoding, &encoding->counts->sampled, team * TEAM + thread);
        break;
    case STAGE_SAMPLE:
        sample_macroblocks((struct searchers *)memory, encoding, team);
        break;
    case STAGE_SEARCH:
        code_rows((struct searchers *)memory, encoding);
        break;
    case STAGE_COUNT:
        count_decisions((struct counters *)memory, encoding, team);
        break;
    case STAGE_PLAN:
        plan_frame((struct planner *)memory, encoding);
        break;
    case STAGE_WRITE:
        write_decisions((struct writers *)memory, encoding, team);
        break;
    case STAGE_TRACE:
        trace_chunks((struct tracers *)memory, encoding, team, teams);
        break;
    case STAGE_LINK:
        link_chunks((struct linkers *)memory, encoding, team);
        break;
    case STAGE_CODE:
        EACH_THREAD (thread, TEAM)
            code_chunks(encoding, team * TEAM + thread, teams * TEAM);
        break;
    default:
        EACH_THREAD (thread, TEAM)
            send_partitions(encoding, team * TEAM + thread, teams * TEAM);
    }
}
