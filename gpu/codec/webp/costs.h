/* What each mode and level will cost, judging by the tokens that a sample of the image took. */
#pragma once

#include <math.h>

#include "gpu/codec/webp/syntax.h"
#include "gpu/codec/webp/team.h"

/* A thread prices one entry of `struct costs`. */
enum {
    TOKEN_ENTRIES = TOKEN_TREES * COSTED_LEVELS,
    COST_ENTRIES = TOKEN_ENTRIES + BLOCK_MODES * BLOCK_MODES * BLOCK_MODES,
};

/* The default counts as some branches more, since the sample is small. */
PORTABLE uint8_t expected_probability(const struct tally *tally, int node)
{
    if (!tally)
        return default_token_probabilities[node];
    const uint32_t prior = 24;
    const uint32_t *branches = tally->branches[node];
    const uint32_t zeros = 256 * branches[0] + prior * default_token_probabilities[node];
    return (uint8_t)clamp_int((int)(zeros / (branches[0] + branches[1] + prior)), 1, 255);
}

PORTABLE float score_of(int cost)
{
    return BIT_SCORE * (float)cost;
}

PORTABLE void price_level(const struct webp_encoding *encoding, const struct tally *tally, int tree,
                          int level)
{
    uint8_t probabilities[TOKEN_TREE_NODES];
    UNROLLED
    for (int i = 0; i < TOKEN_TREE_NODES; i++)
        probabilities[i] = expected_probability(tally, tree * TOKEN_TREE_NODES + i);

    /* A block cannot end after a 0, so in that context the branch is coded only at its start. */
    const int more = bit_cost(probabilities[0], true);
    const bool after_level = tree % CONTEXTS > 0;
    struct token_costs *costs = &encoding->costs->tokens[tree];
    struct sink sink = pricing_sink(probabilities);
    put_level(&sink, 0, level);
    costs->levels[level] = score_of(sink.total + (after_level ? more : 0));
    if (level == 0) {
        costs->empty = score_of(bit_cost(probabilities[0], false));
        costs->end = after_level ? costs->empty : INFINITY;
        costs->start = after_level ? 0 : score_of(more);
    }
}

PORTABLE void price_modes(const struct webp_encoding *encoding, int entry)
{
    struct costs *costs = encoding->costs;
    const int above = entry / BLOCK_MODES / BLOCK_MODES;
    const int left = entry / BLOCK_MODES % BLOCK_MODES;
    const int mode = entry % BLOCK_MODES;
    struct sink sink = pricing_sink(NULL);
    put_block_mode(&sink, above, left, mode);
    costs->block_modes[above][left][mode] = (uint16_t)sink.total;
    if (entry < WHOLE_MODES) {
        struct sink whole = pricing_sink(NULL), split = pricing_sink(NULL);
        put_luma_mode(&whole, false, mode);
        put_luma_mode(&split, true, mode);
        costs->luma_modes[mode] = score_of(whole.total - split.total);

        sink = pricing_sink(NULL);
        put_chroma_mode(&sink, mode);
        costs->chroma_modes[mode] = score_of(sink.total);
    }
}

/* Without a tally, tokens cost what the standard's default probabilities say. */
PORTABLE void price_entry(const struct webp_encoding *encoding, const struct tally *tally,
                          int entry)
{
    if (entry < TOKEN_ENTRIES)
        price_level(encoding, tally, entry / COSTED_LEVELS, entry % COSTED_LEVELS);
    else if (entry < COST_ENTRIES)
        price_modes(encoding, entry - TOKEN_ENTRIES);
}
