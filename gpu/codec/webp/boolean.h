/* The boolean coder (section 7), as one thread runs it over a list of decisions. */
#pragma once

#include "gpu/codec/webp/syntax.h"
#include "gpu/codec/webp/team.h"

enum {
    WIDE_DECISIONS = 8, /* That one load fetches. */
    HELD_WORDS = 64,
};

/* The part of a normalised range that a decision leaves. */
PORTABLE uint32_t narrow_range(uint32_t range, uint32_t decision)
{
    const uint32_t chance = decision & 255;
    return (range * chance + (256 - chance - decision / DECISION_ONE)) >> 8;
}

/* A coder that only traces uses the first two fields alone. */
struct boolean_coder {
    uint32_t range; /* Not yet normalised. */
    int filled;     /* The bits of `low`, from the top of the next word. */
    uint64_t low;   /* The sum so far, less the words that are held or added. */
    uint64_t *held; /* Full words, each with its carry. Adding each at once would stall the warp. */
    int held_count;
    uint32_t *words; /* Where the first of those goes. */
};

/* Sums commute, so threads may carry into each other's words in any order. */
PORTABLE void add_held_words(struct boolean_coder *coder)
{
    uint64_t carry = 0;
    for (int i = coder->held_count - 1; i >= 0 || carry > 0; i--) {
        const uint64_t amount = carry + (i >= 0 ? coder->held[i] : 0);
        carry = (fetch_and_add(&coder->words[i], (uint32_t)amount) + amount) >> 32;
    }
    coder->words += coder->held_count;
    coder->held_count = 0;
}

PORTABLE void code_decision(struct boolean_coder *coder, uint32_t decision, bool writes)
{
    const int shift = 8 - bit_length(coder->range);
    const uint32_t whole = coder->range << shift;
    coder->range = narrow_range(whole, decision);
    coder->filled += shift;
    if (writes)
        coder->low = (coder->low << shift) + decision / DECISION_ONE * (whole - coder->range);
}

/* `low` has room for two decisions between calls. */
PORTABLE void hold_full_word(struct boolean_coder *coder, bool writes)
{
    if (!writes || coder->filled < 40)
        return;
    coder->filled -= 32;
    coder->held[coder->held_count++] = coder->low >> coder->filled;
    coder->low &= (1U << coder->filled) - 1;
}

PORTABLE void code_singly(struct boolean_coder *coder, const uint16_t *decisions, uint32_t start,
                          uint32_t end, bool writes)
{
    ROLLED
    for (uint32_t i = start; i < end; i++) {
        code_decision(coder, decisions[i], writes);
        hold_full_word(coder, writes);
    }
}

/* Leaves room for two more held words. `decisions` is aligned to 16 bytes. */
PORTABLE void code_decisions(struct boolean_coder *coder, const uint16_t *decisions, uint32_t start,
                             uint32_t end, bool writes)
{
    const struct sixteen_bytes *groups = (const struct sixteen_bytes *)decisions;
    const uint32_t first = (start + WIDE_DECISIONS - 1) / WIDE_DECISIONS;
    const uint32_t last = end / WIDE_DECISIONS;
    if (first >= last) {
        code_singly(coder, decisions, start, end, writes);
        return;
    }

    struct sixteen_bytes next = groups[first];
    code_singly(coder, decisions, start, first * WIDE_DECISIONS, writes);
    ROLLED
    for (uint32_t i = first; i < last; i++) {
        const struct sixteen_bytes group = next;
        next = groups[i + 1 < last ? i + 1 : i];
        UNROLLED
        for (int pair = 0; pair < WIDE_DECISIONS / 2; pair++) {
            code_decision(coder, group.words[pair] & 0xFFFF, writes);
            code_decision(coder, group.words[pair] >> 16, writes);
            hold_full_word(coder, writes);
        }
        if (writes && coder->held_count >= HELD_WORDS - WIDE_DECISIONS)
            add_held_words(coder);
    }
    code_singly(coder, decisions, last * WIDE_DECISIONS, end, writes);
}
