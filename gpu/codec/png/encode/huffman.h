/* Makes a Huffman code from counts, with a thread for each symbol. */
#pragma once

#include "gpu/codec/png/encode/encoding.h"

struct huffman_tree {
    /* The leaves in order of weight, and then the branches, which are made in that order too. */
    uint32_t weights[2 * ALL_SYMBOLS];
    uint16_t parents[2 * ALL_SYMBOLS];
    uint16_t ranks[ALL_SYMBOLS]; /* Each symbol's leaf. */
    uint8_t lengths[ALL_SYMBOLS];
    uint32_t leaves, total, longest;
};

/* Sorts the symbols that occur. Decoders want two at least. */
PORTABLE void rank_symbols(struct huffman_tree *tree, uint32_t *counts, int symbols)
{
    FIRST_THREAD
    tree->leaves = tree->total = 0;
    EACH_THREAD (symbol, CODE_THREADS) {
        add_in_place(&tree->leaves, symbol < symbols && counts[symbol] > 0);
        add_in_place(&tree->total, symbol < symbols ? counts[symbol] : 0);
    }
    const uint32_t occurring = tree->leaves;
    FIRST_THREAD
    for (uint32_t i = 0, leaves = occurring; leaves < 2; i++) {
        if (counts[i] == 0) {
            counts[i] = 1;
            tree->leaves = ++leaves;
        }
    }
    EACH_THREAD (symbol, CODE_THREADS) {
        if (symbol >= symbols || counts[symbol] == 0)
            continue;
        const uint32_t own = counts[symbol];
        int rank = 0;
        for (int i = 0; i < symbols; i++)
            rank += counts[i] > 0 && counts[i] < own + (i < symbol);
        tree->ranks[symbol] = (uint16_t)rank;
    }
}

PORTABLE void join_leaves(struct huffman_tree *tree)
{
    const int leaves = (int)tree->leaves;
    for (int parent = leaves, leaf = 0, branch = leaves; parent < 2 * leaves - 1; parent++) {
        uint32_t weight = 0;
        for (int i = 0; i < 2; i++) {
            const bool takes_leaf =
                leaf < leaves && (branch == parent || tree->weights[leaf] <= tree->weights[branch]);
            const int child = takes_leaf ? leaf++ : branch++;
            tree->parents[child] = (uint16_t)parent;
            weight += tree->weights[child];
        }
        tree->weights[parent] = weight;
    }
    tree->longest = 0;
}

/* Rare symbols count as `least`, which keeps their codes short. */
PORTABLE void grow_tree(struct huffman_tree *tree, const uint32_t *counts, int symbols,
                        uint32_t least)
{
    EACH_THREAD (symbol, CODE_THREADS) {
        if (symbol < symbols && counts[symbol] > 0)
            tree->weights[tree->ranks[symbol]] = (uint32_t)max_size(counts[symbol], least);
    }
    FIRST_THREAD
    join_leaves(tree);
    EACH_THREAD (symbol, CODE_THREADS) {
        uint32_t length = 0;
        if (symbol < symbols && counts[symbol] > 0)
            for (uint32_t node = tree->ranks[symbol]; node < 2 * tree->leaves - 2; length++)
                node = tree->parents[node];
        tree->lengths[symbol] = (uint8_t)length;
        raise_to(&tree->longest, length);
    }
}

/* Fills `codes`, for put_code(), with canonical ones of at most `longest` bits. */
PORTABLE void make_code(struct huffman_tree *tree, uint32_t *counts, int symbols, uint32_t longest,
                        uint32_t *codes)
{
    rank_symbols(tree, counts, symbols);
    uint32_t least = (tree->total >> longest) + 1;
    do {
        grow_tree(tree, counts, symbols, least);
        least *= 2;
    } while (tree->longest > longest);

    EACH_THREAD (symbol, CODE_THREADS) {
        if (symbol >= symbols)
            continue;
        const int length = tree->lengths[symbol];
        uint32_t number = 0;
        for (int i = 0; length > 0 && i < symbols; i++)
            if (tree->lengths[i] > 0 && tree->lengths[i] < length + (i < symbol))
                number += 1U << (length - tree->lengths[i]);
        codes[symbol] = length > 0 ? 16 * reverse_bits(number, length) + (uint32_t)length : 0;
    }
}
