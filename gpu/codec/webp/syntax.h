/* How modes and levels become the boolean coder's decisions (sections 11 and 13). */
#pragma once

#include <stdlib.h>

#include "gpu/codec/webp/masking.h"
#include "gpu/codec/webp/tables.h"

/* A decision is the chance of what is coded, in 256ths, plus this if that is a 1. */
enum {
    DECISION_ONE = 1 << 15
};

enum purpose {
    TO_COUNT,
    TO_WRITE,
    TO_PRICE
};

/* Takes decisions. Its purpose is a constant wherever it is used. */
struct sink {
    enum purpose purpose;
    const uint8_t *probabilities; /* Of the nodes, to write or price. */
    struct tally *tally;          /* To count. */
    uint16_t *decisions;          /* To write. */
    int total;                    /* Decisions so far, or their cost in 1024ths of a bit. */
};

PORTABLE struct sink counting_sink(struct tally *tally)
{
    const struct sink sink = {TO_COUNT, NULL, tally, NULL, 0};
    return sink;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the sink writes `decisions`. */
PORTABLE struct sink writing_sink(const uint8_t *probabilities, uint16_t *decisions)
{
    const struct sink sink = {TO_WRITE, probabilities, NULL, decisions, 0};
    return sink;
}

PORTABLE struct sink pricing_sink(const uint8_t *probabilities)
{
    const struct sink sink = {TO_PRICE, probabilities, NULL, NULL, 0};
    return sink;
}

/* In 1024ths of a bit. A probability is that of a 0, in 256ths. */
PORTABLE int bit_cost(int probability, bool bit)
{
    return 8 * 1024 - fine_log2((uint32_t)(bit ? 256 - probability : probability));
}

/* These two return `bit`, so that a tree reads as nested conditions. */
PORTABLE bool put_bit(struct sink *sink, int probability, bool bit)
{
    if (sink->purpose == TO_WRITE)
        sink->decisions[sink->total] =
            (uint16_t)(bit ? DECISION_ONE + 256 - probability : probability);
    sink->total += sink->purpose == TO_PRICE ? bit_cost(probability, bit) : 1;
    return bit;
}

PORTABLE bool put_branch(struct sink *sink, int node, bool bit)
{
    if (sink->purpose != TO_COUNT)
        return put_bit(sink, sink->probabilities[node], bit);
    add_in_place(&sink->tally->branches[node][bit], 1);
    sink->total++;
    return bit;
}

PORTABLE void put_number(struct sink *sink, int value, int bits)
{
    for (int i = bits - 1; i >= 0; i--)
        put_bit(sink, 128, value >> i & 1);
}

/* Levels from 5 on fall into six categories, each with extra bits. */
PORTABLE void put_large_level(struct sink *sink, int root, int level)
{
    const int category = min_int(bit_length((uint32_t)level - 3) - 2, 5);
    if (!put_branch(sink, root + 6, category >= 2))
        put_branch(sink, root + 7, category == 1);
    else if (put_branch(sink, root + 8, category >= 4))
        put_branch(sink, root + 10, category == 5);
    else
        put_branch(sink, root + 9, category == 3);

    const int extra = level - 3 - (2 << category);
    const int bits = category < 5 ? category + 1 : 11;
    for (int i = 0; i < bits; i++)
        put_bit(sink, extra_bit_probabilities[category][i], extra >> (bits - 1 - i) & 1);
}

/* All of a token but its first branch, which says that the block goes on. */
PORTABLE void put_level(struct sink *sink, int root, int signed_level)
{
    const int level = abs(signed_level);
    if (!put_branch(sink, root + 1, level > 0))
        return;
    if (put_branch(sink, root + 2, level > 1)) {
        if (put_branch(sink, root + 3, level > 4))
            put_large_level(sink, root, level);
        else if (put_branch(sink, root + 4, level > 2))
            put_branch(sink, root + 5, level == 4);
    }
    put_bit(sink, 128, signed_level < 0);
}

PORTABLE int type_of_block(const struct macroblock *macroblock, int block)
{
    if (block < LUMA_BLOCKS)
        return macroblock->split ? TYPE_LUMA : TYPE_LUMA_AC;
    return block == Y2_BLOCK ? TYPE_Y2 : TYPE_CHROMA;
}

PORTABLE void put_tokens(struct sink *sink, const struct macroblock *macroblock, int block)
{
    const int type = type_of_block(macroblock, block);
    const int length = macroblock->lengths[block];
    int context = macroblock->contexts[block];
    bool may_end = true;
    for (int position = type == TYPE_LUMA_AC; position < 16; position++) {
        const int root = token_tree(type, position, context) * TOKEN_TREE_NODES;
        if (may_end && !put_branch(sink, root, position < length))
            return;
        const int level = macroblock->levels[block][position];
        put_level(sink, root, level);
        context = min_int(abs(level), 2);
        may_end = level != 0;
    }
}

PORTABLE void put_block_mode(struct sink *sink, int above, int left, int mode)
{
    const uint8_t *nodes =
        &block_mode_probabilities[(above * BLOCK_MODES + left) * (BLOCK_MODES - 1)];
    for (int i = MODE_DC; i <= MODE_VERTICAL; i++)
        if (!put_bit(sink, nodes[i], mode != i))
            return;
    if (!put_bit(sink, nodes[3], mode == MODE_LEFT_DOWN || mode >= MODE_VERTICAL_LEFT)) {
        if (put_bit(sink, nodes[4], mode != MODE_HORIZONTAL))
            put_bit(sink, nodes[5], mode == MODE_VERTICAL_RIGHT);
    } else if (put_bit(sink, nodes[6], mode != MODE_LEFT_DOWN) &&
               put_bit(sink, nodes[7], mode != MODE_VERTICAL_LEFT)) {
        put_bit(sink, nodes[8], mode == MODE_HORIZONTAL_UP);
    }
}

PORTABLE void put_luma_mode(struct sink *sink, bool split, int mode)
{
    if (!put_bit(sink, 145, !split))
        return;
    if (put_bit(sink, 156, mode == MODE_HORIZONTAL || mode == MODE_TRUE_MOTION))
        put_bit(sink, 128, mode == MODE_TRUE_MOTION);
    else
        put_bit(sink, 163, mode == MODE_VERTICAL);
}

PORTABLE void put_chroma_mode(struct sink *sink, int mode)
{
    if (put_bit(sink, 142, mode != MODE_DC) && put_bit(sink, 114, mode != MODE_VERTICAL))
        put_bit(sink, 183, mode == MODE_TRUE_MOTION);
}

/* A macroblock's parts, in the order of their partitions. The first are the blocks' tokens. */
enum {
    PART_HEADER = BLOCKS,
    PART_MODE_ROW, /* The first of four. */
    PART_CHROMA_MODE = PART_MODE_ROW + 4,
};

PORTABLE int partition_of_part(int part)
{
    return part < PART_HEADER ? PARTITION_TOKENS : PARTITION_MODES;
}

PORTABLE bool is_skipped(const struct macroblock *macroblock)
{
    int lengths = 0;
    UNROLLED
    for (int i = 0; i < BLOCKS; i++)
        lengths |= macroblock->lengths[i];
    return lengths == 0;
}

PORTABLE void put_part(struct sink *sink, const struct macroblock *macroblock, int part)
{
    const bool skipped = is_skipped(macroblock);
    if (part < PART_HEADER) {
        if (!skipped && !(part == 0 && macroblock->split))
            put_tokens(sink, macroblock, part == 0 ? Y2_BLOCK : part - 1);
    } else if (part == PART_HEADER) {
        const bool is_high = put_branch(sink, SEGMENT_NODE, macroblock->segment >= 2);
        put_branch(sink, SEGMENT_NODE + 1 + is_high, macroblock->segment % 2);
        put_branch(sink, SKIP_NODE, skipped);
        put_luma_mode(sink, macroblock->split, macroblock->modes[1][1]);
    } else if (part == PART_CHROMA_MODE) {
        put_chroma_mode(sink, macroblock->chroma_mode);
    } else if (part < PART_CHROMA_MODE && macroblock->split) {
        const uint8_t *above = macroblock->modes[part - PART_MODE_ROW];
        const uint8_t *own = macroblock->modes[part - PART_MODE_ROW + 1];
        for (int x = 1; x <= 4; x++)
            put_block_mode(sink, above[x], own[x - 1], own[x]);
    }
}
