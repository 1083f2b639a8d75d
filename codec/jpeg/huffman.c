#include "codec/jpeg/huffman.h"

#include <string.h>

#include "codec/jpeg/scan.h"

bool huffman_table_init(struct huffman_table *table, const struct huffman_spec *spec, bool is_dc)
{
    int code = 0;
    int count = 0;
    for (int n = 0; n < 16; n++) {
        table->offsets[n] = count - code;
        code += spec->counts[n];
        count += spec->counts[n];
        /* No code may be all ones, or the padding before a marker could pass for one. */
        if (code >= 2 << n || count > 256)
            return false;
        table->limits[n] = (uint32_t)code << (15 - n);
        code *= 2;
    }
    memcpy(table->symbols, spec->symbols, (size_t)count);
    for (int i = 0; is_dc && i < count; i++)
        if (table->symbols[i] > 15)
            return false;
    return true;
}

void huffman_assign_codes(uint32_t *codes, const struct huffman_spec *spec)
{
    const uint8_t *symbol = spec->symbols;
    uint32_t code = 0;
    for (uint32_t length = 1; length <= 16; length++, code *= 2)
        for (int i = 0; i < spec->counts[length - 1]; i++)
            codes[*symbol++] = code++ << CODE_LENGTH_BITS | length;
}

enum {
    /* It gets the code that is all ones, which no real symbol may have. */
    RESERVED_SYMBOL = 256,
    MAX_LEAVES = RESERVED_SYMBOL + 1
};

struct leaf {
    int symbol, depth;
    int tree;        /* The leaf that stands for the tree which this one is in. */
    uint64_t weight; /* Of the tree, in that leaf. */
};

/* Of trees with equal weights, this is the last. */
static int lightest_tree(const struct leaf *leaves, int count, int except)
{
    int lightest = -1;
    for (int i = 0; i < count; i++)
        if (leaves[i].tree == i && i != except &&
            (lightest < 0 || leaves[i].weight <= leaves[lightest].weight))
            lightest = i;
    return lightest;
}

static void find_depths(struct leaf *leaves, int count)
{
    for (int trees = count; trees > 1; trees--) {
        const int first = lightest_tree(leaves, count, -1);
        const int second = lightest_tree(leaves, count, first);
        leaves[first].weight += leaves[second].weight;
        for (struct leaf *leaf = leaves; leaf < leaves + count; leaf++) {
            leaf->tree = leaf->tree == second ? first : leaf->tree;
            leaf->depth += leaf->tree == first;
        }
    }
}

/* Takes the longest codes away in pairs, and splits a shorter code for each pair (figure K.3). */
static void limit_lengths(int *counts, int longest)
{
    for (int length = longest; length > 16; length--) {
        for (; counts[length] > 0; counts[length] -= 2) {
            int shorter = length - 2;
            while (counts[shorter] == 0)
                shorter--;
            counts[length - 1]++;
            counts[shorter]--;
            counts[shorter + 1] += 2;
        }
    }
}

void huffman_fit(struct huffman_spec *spec, const uint32_t *frequencies, int symbols)
{
    struct leaf leaves[MAX_LEAVES];
    int used = 0;
    for (int symbol = 0; symbol < symbols; symbol++) {
        leaves[used] = (struct leaf){symbol, .tree = used, .weight = frequencies[symbol]};
        used += frequencies[symbol] > 0;
    }
    leaves[used] = (struct leaf){RESERVED_SYMBOL, .tree = used, .weight = 1};
    find_depths(leaves, used + 1);

    int counts[MAX_LEAVES] = {0};
    int longest = 0;
    for (int i = 0; i <= used; i++) {
        counts[leaves[i].depth]++;
        longest = max_int(longest, leaves[i].depth);
    }
    uint8_t *next = spec->symbols;
    for (int length = 1; length <= longest; length++)
        for (int i = 0; i < used; i++)
            if (leaves[i].depth == length)
                *next++ = (uint8_t)leaves[i].symbol;
    limit_lengths(counts, longest);
    counts[min_int(longest, 16)]--; /* The reserved symbol has no code in the table. */
    for (int length = 1; length <= 16; length++)
        spec->counts[length - 1] = (uint8_t)counts[length];
}
