#include "ops/faces/lbp.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANES = 16, /* The windows of a row that are judged together, by vector instructions. */
    VOTE_ONE = 256,
    BATCH = 64,  /* Groups of windows. */
    STAGES = 12, /* Of the cascade's 20. The Haar cascade is the better judge of what is left. */
    /*
     * The cascade was trained to pass nearly every window on a face, and one of them is enough
     * here. So a window must clear the stages so far by this much on average, which halves the
     * work.
     */
    LEAST_MARGIN = 208,
    /*
     * The integral image has at x, y the sum of the pixels above and to the left. It wraps around
     * at 16 bits, which every cell's sum fits. Each row has its even columns in one half and its
     * odd ones in the other, so that the same corner of neighbouring windows lies side by side.
     */
    HALF_ROW = PYRAMID_MAX_WIDTH / 2 + LANES,
    ROW = 2 * HALF_ROW
};

typedef int16_t lanes __attribute__((vector_size(2 * LANES), aligned(2)));
typedef uint16_t wrapping_lanes __attribute__((vector_size(2 * LANES), aligned(2), may_alias));
typedef uint16_t eight __attribute__((vector_size(16), aligned(1), may_alias));

/* A decision tree of one node. */
struct stump {
    int rows[4], columns[4]; /* Where its cells' corners lie, from the window's start. */
    lanes subset; /* A bit for each of the 256 patterns, set for those that vote `inside`. */
    lanes inside, outside; /* Its votes, as fractions of VOTE_ONE. */
};

static struct stump stump_of(const struct cascade *cascade, const struct tree *tree)
{
    /* Rounding up keeps a sum that meets its threshold exactly. */
    struct stump stump = {.inside = (int16_t)ceilf(VOTE_ONE * tree->leaves[0]) - (lanes){0},
                          .outside = (int16_t)ceilf(VOTE_ONE * tree->leaves[1]) - (lanes){0}};
    const struct rectangle cell = cascade->features[tree->nodes[0].feature].rectangles[0];
    for (int k = 0; k < 4; k++) {
        const int x = cell.x + k * cell.width;
        stump.columns[k] = x % 2 * HALF_ROW + x / 2;
        stump.rows[k] = (cell.y + k * cell.height) * ROW;
    }
    for (int i = 0; i < LANES; i++)
        stump.subset[i] = (int16_t)(tree->nodes[0].subset[i / 2] >> i % 2 * 16);
    return stump;
}

bool lbp_open(const char *path, struct lbp *lbp, struct error *error)
{
    const struct cascade *cascade = &lbp->cascade;
    if (!cascade_read(path, FEATURE_LBP, LBP_SIDE, &lbp->cascade, error))
        return false;
    lbp->stumps = g_new(struct stump, cascade->tree_count);
    for (int i = 0; i < cascade->tree_count; i++)
        lbp->stumps[i] = stump_of(cascade, &cascade->trees[i]);
    return true;
}

void lbp_close(struct lbp *lbp)
{
    cascade_clear(&lbp->cascade);
    g_free(lbp->stumps);
}

/* Fills the row of sums after `above`. */
PORTABLE void integrate_row(const uint8_t *pixels, size_t width, uint16_t *above)
{
    const eight zero = {0};
    eight sums = {0};
    for (size_t x = 0; x <= width / 2; x += 8) {
        const eight pairs = *(const eight *)(pixels + 2 * x), low = pairs & 255, high = pairs >> 8;
        eight run = low + high;
        run += __builtin_shufflevector(zero, run, 7, 8, 9, 10, 11, 12, 13, 14);
        run += __builtin_shufflevector(zero, run, 6, 7, 8, 9, 10, 11, 12, 13);
        run += __builtin_shufflevector(zero, run, 4, 5, 6, 7, 8, 9, 10, 11);
        sums = run + __builtin_shufflevector(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7);
        uint16_t *even = above + x, *odd = even + HALF_ROW;
        *(eight *)(even + ROW) = *(eight *)even + sums - low - high;
        *(eight *)(odd + ROW) = *(eight *)odd + sums - (G_BYTE_ORDER == G_BIG_ENDIAN ? low : high);
    }
}

/* Replaces each index by that entry of the table. */
PORTABLE void look_up(const lanes *table, lanes *indices)
{
#ifdef __clang__
    for (int i = 0; i < LANES; i++)
        (*indices)[i] = (*table)[(*indices)[i]];
#else
    *indices = __builtin_shuffle(*table, *indices);
#endif
}

/* All ones for each outer cell that is darker than the middle, in the order of a pattern's bits. */
PORTABLE void compare_cells(const uint16_t *windows, const struct stump *stump, lanes darker[8])
{
    wrapping_lanes strips[4][3];
    for (int row = 0; row < 4; row++) {
        const uint16_t *sums = windows + stump->rows[row];
        for (int column = 0; column < 3; column++)
            strips[row][column] = *(const wrapping_lanes *)(sums + stump->columns[column + 1]) -
                                  *(const wrapping_lanes *)(sums + stump->columns[column]);
    }
    static const int rows[8] = {1, 2, 2, 2, 1, 0, 0, 0}, columns[8] = {0, 0, 1, 2, 2, 2, 1, 0};
    const wrapping_lanes middle = strips[2][1] - strips[1][1];
    for (int i = 0; i < 8; i++)
        darker[i] =
            (lanes)(strips[rows[i] + 1][columns[i]] - strips[rows[i]][columns[i]] - middle) >> 15;
}

/*
 * A pattern has a bit set for each cell that is not darker. Its high half picks a word of the
 * subset, and its low half a bit of that, which multiplying moves to the top: few processors shift
 * each lane by a count of its own.
 */
PORTABLE void add_votes(const uint16_t *windows, const struct stump *stump, lanes *votes)
{
    static const int16_t bits[4] = {1, 2, 4, 8}, factors[4] = {2, 4, 16, 256};
    lanes darker[8], word = {0};
    compare_cells(windows, stump, darker);
    for (int i = 0; i < 4; i++)
        word |= ~darker[4 + i] & bits[i];
    look_up(&stump->subset, &word);
    wrapping_lanes moved = (wrapping_lanes)word;
    for (int i = 0; i < 4; i++)
        moved *= (wrapping_lanes)((darker[i] & (int16_t)(factors[i] - 1)) + 1);
    const lanes inside = (lanes)moved >> 15;
    *votes += (inside & stump->inside) | (~inside & stump->outside);
}

PORTABLE bool any_alive(const lanes *scores)
{
    uint64_t words[4];
    memcpy(words, scores, sizeof words);
    return (~(words[0] & words[1] & words[2] & words[3]) & 0x8000800080008000) != 0;
}

/* Neighbouring windows of a row. */
struct group {
    lanes scores; /* Negative for a window that has been rejected. */
    int x, y;     /* Of the first. */
};

/* Returns how many groups are left, which it moves to the start. */
PORTABLE int run_stage(const struct lbp *lbp, int stage, const uint16_t *integral,
                       struct group *groups, int count)
{
    const struct cascade_stage *stages = lbp->cascade.stages;
    const struct stump *first = lbp->stumps + (stage > 0 ? stages[stage - 1].end : 0);
    const struct stump *end = lbp->stumps + stages[stage].end;
    const int16_t threshold = (int16_t)floorf(VOTE_ONE * stages[stage].threshold);
    int left = 0;
    for (int i = 0; i < count; i++) {
        const int x = groups[i].x, y = groups[i].y;
        lanes margins = (lanes){0} - threshold, scores = groups[i].scores;
        for (const struct stump *stump = first; stump < end; stump++)
            add_votes(integral + (size_t)y * ROW + x / 2, stump, &margins);
        scores = (scores + margins - LEAST_MARGIN) | (scores | margins) >> 15;
        groups[left].scores = scores;
        groups[left].x = x;
        groups[left].y = y;
        left += any_alive(&scores);
    }
    return left;
}

/* Many groups go through a stage together, so that no branch depends on one group's fate. */
PORTABLE void judge(const struct lbp *lbp, const uint16_t *integral, int level,
                    struct group *groups, int count, struct lbp_listener listener)
{
    for (int stage = 0; stage < min_int(STAGES, lbp->cascade.stage_count) && count > 0; stage++)
        count = run_stage(lbp, stage, integral, groups, count);
    for (const struct group *group = groups; group < groups + count; group++)
        for (int i = 0; i < LANES; i++)
            if (group->scores[i] >= 0)
                listener.report(listener.context, (struct lbp_hit){level, group->x + 2 * i,
                                                                   group->y, group->scores[i]});
}

VECTORIZED static void scan_level(const struct lbp *lbp, struct image gray, int level,
                                  uint16_t *integral, struct lbp_listener listener)
{
    static const lanes columns = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    struct group groups[BATCH + HALF_ROW / LANES];
    int count = 0;
    for (int y = 0; y < gray.height; y++) {
        integrate_row(image_row(gray, y), (size_t)gray.width, integral + (size_t)y * ROW);
        const int top = y + 1 - LBP_SIDE, last = gray.width - LBP_SIDE;
        for (int x = 0; top >= 0 && top % 2 == 0 && x <= last; x += 2 * LANES)
            groups[count++] = (struct group){((int16_t)(last - x) - columns) >> 15, x, top};
        if (count >= BATCH || y + 1 == gray.height) {
            judge(lbp, integral, level, groups, count, listener);
            count = 0;
        }
    }
}

bool lbp_scan(const struct lbp *lbp, const struct pyramid *pyramid, struct lbp_listener listener,
              struct error *error)
{
    uint16_t *integral = calloc((size_t)pyramid->levels[0].height + 1, ROW * sizeof *integral);
    if (!integral)
        return error_no_memory(error);
    for (int level = 0; level < pyramid->count; level++)
        scan_level(lbp, pyramid->levels[level], level, integral, listener);
    free(integral);
    return true;
}
