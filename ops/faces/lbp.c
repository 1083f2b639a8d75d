#include "ops/faces/lbp.h"

#include <math.h>
#include <string.h>

enum {
    LANES = 16, /* The windows of a row that are judged together, by vector instructions. */
    VOTE_ONE = 1024
};

/*
 * The integral image: at x, y the sum of the pixels above and to the left. It wraps around at 16
 * bits, which every cell's sum fits. Each row has its even columns first and then its odd ones, so
 * that the same corner of neighbouring windows lies side by side.
 */
struct integral {
    uint16_t *sums;
    int half; /* Of a row's length. */
};

typedef int16_t lanes __attribute__((vector_size(2 * LANES), aligned(2)));
typedef uint16_t wrapping_lanes __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

/* A tree of one node, made ready for one integral image. */
struct stump {
    int rows[4], columns[4]; /* Where its cells' corners lie, from the window's start. */
    lanes subset;
    int16_t inside, outside; /* Its votes, as fractions of VOTE_ONE. */
};

static int half_row(int width)
{
    return width / 2 + 1 + LANES;
}

size_t lbp_scratch_bytes(const struct cascade *cascade, struct shape largest)
{
    return (size_t)cascade->tree_count * sizeof(struct stump) +
           2 * (size_t)half_row(largest.width) * ((size_t)largest.height + 1) * sizeof(uint16_t);
}

static void integrate(struct image gray, struct integral integral)
{
    const size_t length = 2 * (size_t)integral.half;
    uint16_t columns[LBP_MAX_WIDTH + 2] = {0};
    memset(integral.sums, 0, length * sizeof *integral.sums);
    for (int y = 0; y < gray.height; y++) {
        const uint8_t *pixels = image_row(gray, y);
        for (int x = 0; x < gray.width; x++)
            columns[x] += pixels[x];
        uint16_t *even = integral.sums + ((size_t)y + 1) * length, *odd = even + integral.half;
        unsigned sum = 0;
        for (size_t x = 0; x <= (size_t)gray.width / 2; x++) {
            even[x] = (uint16_t)sum;
            odd[x] = (uint16_t)(sum + columns[2 * x]);
            sum += (unsigned)columns[2 * x] + columns[2 * x + 1];
        }
    }
}

static struct stump stump_of(const struct cascade *cascade, const struct tree *tree, int half)
{
    /* Rounding up keeps a sum that meets its threshold exactly. */
    struct stump stump = {.inside = (int16_t)ceilf(VOTE_ONE * tree->leaves[0]),
                          .outside = (int16_t)ceilf(VOTE_ONE * tree->leaves[1])};
    const struct rectangle cell = cascade->features[tree->nodes[0].feature].rectangles[0];
    for (int k = 0; k < 4; k++) {
        const int x = cell.x + k * cell.width;
        stump.columns[k] = x % 2 * half + x / 2;
        stump.rows[k] = (cell.y + k * cell.height) * 2 * half;
    }
    uint16_t halves[LANES];
    for (int i = 0; i < LANES; i++)
        halves[i] = (uint16_t)(tree->nodes[0].subset[i / 2] >> i % 2 * 16);
    memcpy(&stump.subset, halves, sizeof halves);
    return stump;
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

/*
 * A bit for each outer cell that is at least as light as the middle, clockwise from the top left.
 */
PORTABLE void find_patterns(const uint16_t *windows, const struct stump *stump, lanes *patterns)
{
    wrapping_lanes strips[4][3];
    for (int row = 0; row < 4; row++) {
        const uint16_t *sums = windows + stump->rows[row];
        for (int column = 0; column < 3; column++)
            strips[row][column] = *(const wrapping_lanes *)(sums + stump->columns[column + 1]) -
                                  *(const wrapping_lanes *)(sums + stump->columns[column]);
    }
    static const int16_t bits[3][3] = {{128, 64, 32}, {1, 0, 16}, {2, 4, 8}};
    const wrapping_lanes middle = strips[2][1] - strips[1][1];
    lanes darker = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            darker |= (lanes)(strips[row + 1][column] - strips[row][column] - middle) >> 15 &
                      bits[row][column];
    *patterns = darker ^ 255;
}

PORTABLE void add_votes(const uint16_t *windows, const struct stump *stump, lanes *votes)
{
    static const lanes bits = {1,   2,   4,    8,    16,   32,   64,    128,
                               256, 512, 1024, 2048, 4096, 8192, 16384, INT16_MIN};
    lanes patterns;
    find_patterns(windows, stump, &patterns);
    lanes word = patterns >> 4, bit = patterns & 15;
    look_up(&stump->subset, &word);
    look_up(&bits, &bit);
    const lanes outside = (word & bit) == 0;
    *votes += (outside & stump->outside) | (~outside & stump->inside);
}

PORTABLE bool any_lane(const lanes *mask)
{
    uint64_t words[4];
    memcpy(words, mask, sizeof words);
    return (words[0] | words[1] | words[2] | words[3]) != 0;
}

/* Judges `count` neighbouring windows, the first of which is at x, y. */
PORTABLE void judge(const struct lbp_scan *scan, const struct stump *stumps,
                    const uint16_t *windows, int count, int x, int y)
{
    static const lanes numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const struct cascade *cascade = scan->cascade;
    lanes alive = numbers < (int16_t)count, passed = {0};
    int stage = 0;
    for (int index = 0; stage < cascade->stage_count && any_lane(&alive); stage++) {
        lanes votes = {0};
        for (; index < cascade->stages[stage].end; index++)
            add_votes(windows, &stumps[index], &votes);
        alive &= votes >= (int16_t)floorf(VOTE_ONE * cascade->stages[stage].threshold);
        passed -= alive;
    }
    for (int i = 0; stage >= scan->least_stages && i < count; i++)
        if (passed[i] >= scan->least_stages)
            scan->report(scan->context, x + 2 * i, y, passed[i]);
}

VECTORIZED static void scan_image(const struct lbp_scan *scan, struct image gray)
{
    const struct cascade *cascade = scan->cascade;
    struct stump *stumps = scan->scratch;
    const struct integral integral = {(uint16_t *)(stumps + cascade->tree_count),
                                      half_row(gray.width)};
    for (int i = 0; i < cascade->tree_count; i++)
        stumps[i] = stump_of(cascade, &cascade->trees[i], integral.half);
    integrate(gray, integral);

    const int across = (gray.width - LBP_SIDE) / 2 + 1;
    for (int y = 0; y + LBP_SIDE <= gray.height; y += 2) {
        const uint16_t *row = integral.sums + (size_t)y * 2 * (size_t)integral.half;
        for (int i = 0; i < across; i += LANES)
            judge(scan, stumps, row + i, min_int(across - i, LANES), 2 * i, y);
    }
}

void lbp_scan(const struct lbp_scan *scan, struct image gray)
{
    if (gray.width >= LBP_SIDE)
        scan_image(scan, gray);
}
