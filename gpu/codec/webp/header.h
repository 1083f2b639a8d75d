/* The frame's header (sections 9 and 19.2), and the probabilities that it sets. */
#pragma once

#include "gpu/codec/webp/syntax.h"
#include "gpu/codec/webp/team.h"

PORTABLE uint64_t branches_cost(const uint32_t *branches, int probability)
{
    return (uint64_t)branches[0] * (uint64_t)bit_cost(probability, false) +
           (uint64_t)branches[1] * (uint64_t)bit_cost(probability, true);
}

/* A token's node keeps its default unless a new probability saves more than it takes to send. */
PORTABLE uint8_t choose_probability(const struct tally *tally, int node)
{
    const uint32_t *branches = tally->branches[node];
    const uint64_t total = (uint64_t)branches[0] + branches[1];
    const uint64_t share = total > 0 ? (256 * (uint64_t)branches[0] + total / 2) / total : 255;
    const uint8_t fitted = (uint8_t)clamp_int((int)share, 1, 255);
    if (node >= TOKEN_NODES)
        return fitted;

    const uint8_t standard = default_token_probabilities[node];
    const int keep = token_keep_probabilities[node];
    const int update_cost = 8 * 1024 + bit_cost(keep, true) - bit_cost(keep, false);
    return branches_cost(branches, fitted) + (uint64_t)update_cost <
                   branches_cost(branches, standard)
               ? fitted
               : standard;
}

PORTABLE void put_optional(struct sink *sink, int value, int bits)
{
    if (put_bit(sink, 128, value != 0)) {
        put_number(sink, abs(value), bits);
        put_bit(sink, 128, value < 0);
    }
}

PORTABLE void put_segments(struct sink *sink, const struct segment *segments,
                           const uint8_t *probabilities)
{
    put_number(sink, 15, 4); /* There are segments, with a map, and with absolute values. */
    for (int i = 0; i < SEGMENTS; i++)
        put_optional(sink, segments[i].index, 7);
    for (int i = 0; i < SEGMENTS; i++)
        put_optional(sink, segments[i].filter_level, 6);
    for (int node = SEGMENT_NODE; node < SKIP_NODE; node++)
        if (put_bit(sink, 128, probabilities[node] != 255))
            put_number(sink, probabilities[node], 8);
}

PORTABLE void put_settings(struct sink *sink, const struct webp_encoding *encoding,
                           const uint8_t *probabilities)
{
    const struct segment *coarsest = &encoding->segments[SEGMENTS - 1];
    put_number(sink, 0, 2); /* The usual colour space, and decoders must clamp. */
    put_segments(sink, encoding->segments, probabilities);

    put_number(sink, 0, 1); /* The normal loop filter. A level of 0 here would turn it off. */
    put_number(sink, coarsest->filter_level, 6);
    put_number(sink, 0, 3); /* Its sharpness. */
    put_number(sink, 0, 1); /* Its level does not depend on the mode. */
    put_number(sink, 0, 2); /* One partition of tokens. */

    put_number(sink, coarsest->index, 7);
    put_optional(sink, encoding->luma_dc_delta, 4);
    for (int i = 0; i < 2; i++)
        put_optional(sink, encoding->y2_deltas[i], 4);
    for (int i = 0; i < 2; i++)
        put_optional(sink, encoding->chroma_deltas[i], 4);
    put_number(sink, 0, 1); /* No later frame needs the probabilities. */
}

/* The threads' shares, in their order, make the header. */
PORTABLE void put_header_share(struct sink *sink, const struct webp_encoding *encoding,
                               const uint8_t *probabilities, int thread)
{
    if (thread == 0)
        put_settings(sink, encoding, probabilities);
    for (int node = TOKEN_NODES * thread / TEAM; node < TOKEN_NODES * (thread + 1) / TEAM; node++)
        if (put_bit(sink, token_keep_probabilities[node],
                    probabilities[node] != default_token_probabilities[node]))
            put_number(sink, probabilities[node], 8);
    if (thread == TEAM - 1) {
        put_number(sink, 1, 1); /* Macroblocks may be skipped. */
        put_number(sink, probabilities[SKIP_NODE], 8);
    }
}
