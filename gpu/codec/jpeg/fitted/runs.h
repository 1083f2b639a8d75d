/*
 * End-of-band runs (T.81 G.1.2.2). In a progressive scan, one symbol ends a block and any number of
 * blocks after it that have no symbols. The block that starts such a run writes that symbol, so it
 * must first know how the later ones end.
 */
#pragma once

#include "gpu/intrinsics.h"

/* A block's "ending" is a byte of these. It is 0 for a block with nothing in the scan. */
enum {
    TRAILING_CORRECTIONS = 0x3F, /* The number of correction bits after its last symbol. */
    HAS_SYMBOLS = 0x40,
    FILLS_BAND = 0x80, /* Its last symbol is for the band's last place, so it is in no run. */
};

enum {
    LONGEST_RUN = 0x7FFF,
    /* libjpeg ends a run that holds more correction bits, and so we write the same bytes. */
    MOST_RUN_CORRECTIONS = 937
};

/* Whether the block starts a run, other than because the run before it grew too long. */
PORTABLE bool starts_runs(const uint8_t *endings, int block)
{
    return !(endings[block] & FILLS_BAND) &&
           (block == 0 || endings[block] & HAS_SYMBOLS || endings[block - 1] & FILLS_BAND);
}

PORTABLE bool sixteen_are_empty(const uint8_t *endings)
{
    const struct sixteen_bytes sixteen = *(const struct sixteen_bytes *)endings;
    return !(sixteen.words[0] | sixteen.words[1] | sixteen.words[2] | sixteen.words[3]);
}

/* The block after the run that begins at `start`. `endings` is aligned to 16 bytes. */
PORTABLE int run_end(const uint8_t *endings, int start, int blocks)
{
    const int limit = min_int(start + LONGEST_RUN, blocks);
    int corrections = endings[start] & TRAILING_CORRECTIONS;
    int block = start + 1;
    while (block < limit && corrections <= MOST_RUN_CORRECTIONS &&
           !(endings[block] & HAS_SYMBOLS)) {
        if (block % 16 == 0 && block + 16 <= limit && sixteen_are_empty(&endings[block]))
            block += 16;
        else
            corrections += endings[block++];
    }
    return block;
}
