/* STEP_MEDIAN. Channels do not mix, so a row is just samples. */
#include <assert.h>
#include <string.h>

#include "cpu/tile.h"

enum {
    MAX_STRIDE = (TILE_WIDTH + TILE_BLOCK) * 4,
    MAX_COUNTING_RADIUS = 4 /* Beyond it, histograms are faster. */
};

PORTABLE void order(uint8_t *a, uint8_t *b)
{
    const uint8_t low = least(*a, *b);
    *b = greatest(*a, *b);
    *a = low;
}

/* Sorts 3 or 5. The compiler drops the comparisons whose result is not used. */
PORTABLE void sort(uint8_t *v, int count)
{
    order(&v[0], &v[1]);
    order(&v[1], &v[2]);
    order(&v[0], &v[1]);
    if (count == 3)
        return;
    order(&v[3], &v[4]);
    order(&v[0], &v[3]);
    order(&v[1], &v[4]);
    order(&v[2], &v[3]);
    order(&v[1], &v[2]);
    order(&v[3], &v[4]);
}

/* With its columns and rows sorted, a square has its median on the 3 middle antidiagonals. */
PORTABLE uint8_t median_of_sorted(uint8_t square[5][5], int side)
{
    uint8_t diagonal[5] = {0}, candidates[3] = {0, 0, 255};
#pragma GCC unroll 5
    for (int k = 0; k < side; k++) {
        diagonal[k] = square[k][side - 1 - k];
        if (k < side - 1) {
            candidates[0] = greatest(candidates[0], square[k][side - 2 - k]);
            candidates[2] = least(candidates[2], square[k + 1][side - 1 - k]);
        }
    }
    sort(diagonal, side);
    candidates[1] = diagonal[side / 2];
    sort(candidates, 3);
    return candidates[1];
}

/* Neighbouring squares share their sorted columns. */
PORTABLE void sort_row(const struct tile *tile, const uint8_t *restrict row, uint8_t *restrict to,
                       uint8_t (*restrict columns)[MAX_STRIDE], int side)
{
    const int next = tile->channels, count = tile->width * next, stride = tile->stride;

    for (int i = 0; i < stride; i++) {
        uint8_t column[5] = {0};
        for (int k = 0; k < side; k++)
            column[k] = row[k * stride + i];
        sort(column, side);
        for (int k = 0; k < side; k++)
            columns[k][i] = column[k];
    }
    for (int i = 0; i < count; i++) {
        uint8_t square[5][5] = {0};
#pragma GCC unroll 5
        for (int k = 0; k < side; k++) {
            for (int x = 0; x < side; x++)
                square[k][x] = columns[k][i + x * next];
            sort(square[k], side);
        }
        to[i] = median_of_sorted(square, side);
    }
}

VECTORIZED static void median_by_sorting(const struct step *step, const struct tile *tile)
{
    uint8_t(*columns)[MAX_STRIDE] = tile->room;
    for (int y = 0; y < tile->height; y++) {
        if (tile->margin == 1)
            sort_row(tile, tile->pixels + y * tile->stride, tile_target(step, tile, y), columns, 3);
        else
            sort_row(tile, tile->pixels + y * tile->stride, tile_target(step, tile, y), columns, 5);
    }
}

/* Finds a block's medians bit by bit, by counting the samples below each guess. */
PORTABLE void count_block(const struct tile *tile, const uint8_t *corner, uint8_t *restrict found,
                          int side)
{
    const uint8_t half = (uint8_t)(side * side / 2);
    memset(found, 0, TILE_BLOCK);
    for (uint8_t bit = 128; bit > 0; bit /= 2) {
        uint8_t below[TILE_BLOCK] = {0};
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                const uint8_t *samples = corner + y * tile->stride + x * tile->channels;
                for (int i = 0; i < TILE_BLOCK; i++)
                    below[i] += samples[i] < (uint8_t)(found[i] | bit);
            }
        }
        for (int i = 0; i < TILE_BLOCK; i++)
            found[i] |= bit & -(below[i] <= half);
    }
}

VECTORIZED static void median_by_counting(const struct step *step, const struct tile *tile)
{
    const int count = tile->width * tile->channels;
    for (int y = 0; y < tile->height; y++) {
        for (int i = 0; i < count; i += TILE_BLOCK) {
            uint8_t found[TILE_BLOCK];
            count_block(tile, tile->pixels + y * tile->stride + i, found, 2 * tile->margin + 1);
            memcpy(tile_target(step, tile, y) + i, found, (size_t)min_int(TILE_BLOCK, count - i));
        }
    }
}

/*
 * A histogram has two tiers of 16 bins: a coarse one for the high half of a sample's bits, and for
 * each of its bins a fine one. The bins are cumulative, so one comparison finds a rank.
 */
enum {
    BINS = 16,
    MAX_COLUMNS = NARROW_TILE_WIDTH + 2 * MAX_MEDIAN_RADIUS
};

static_assert((int)MAX_COUNTING_RADIUS >= THIN_MARGIN, "histograms are kept for narrow tiles");

typedef int16_t bin_vector __attribute__((vector_size(2 * BINS), aligned(2)));
typedef int8_t flag_vector __attribute__((vector_size(BINS)));

/* The histograms of a tile's columns, over the rows of one square. */
struct columns {
    bin_vector coarse[MAX_COLUMNS];
    bin_vector fine[BINS][MAX_COLUMNS];
};

/* A sample in bin n adds 1 to that bin and all after it: the vector at index BINS - n. */
static const int16_t ones_from[2 * BINS] = {[BINS] = 1, 1, 1, 1, 1, 1, 1, 1,
                                            1,          1, 1, 1, 1, 1, 1, 1};

PORTABLE void count_row(struct columns *columns, const uint8_t *row, int width, int channels,
                        int16_t change)
{
    for (int x = 0; x < width; x++) {
        const unsigned high = row[x * channels] / BINS, low = row[x * channels] % BINS;
        columns->coarse[x] += change * *(const bin_vector *)(ones_from + BINS - high);
        columns->fine[high][x] += change * *(const bin_vector *)(ones_from + BINS - low);
    }
}

/* The bin that holds the sample with `rank` others below it. */
PORTABLE int bin_of_rank(const bin_vector *bins, int rank)
{
    const flag_vector passed =
        __builtin_convertvector((*bins - (int16_t)(rank + 1)) >> 15, flag_vector);
    uint64_t halves[2];
    memcpy(halves, &passed, sizeof halves);
    return (__builtin_popcountll(halves[0]) + __builtin_popcountll(halves[1])) / 8;
}

/* Moves the sum of `side` columns from the square at `from` to the one at `to`. */
PORTABLE void slide(bin_vector *sum, const bin_vector *columns, int side, int from, int to)
{
    if (2 * (to - from) > side) {
        *sum = columns[to];
        for (int x = to + 1; x < to + side; x++)
            *sum += columns[x];
    } else {
        for (int x = from; x < to; x++)
            *sum += columns[x + side] - columns[x];
    }
}

/* A fine tier is brought up to date only when the median falls into it. */
PORTABLE void find_medians(const struct columns *columns, int side, int width, uint8_t *to,
                           int channels)
{
    const int rank = side * side / 2;
    bin_vector coarse = {0}, fine[BINS];
    int fine_at[BINS];
    for (int i = 0; i < BINS; i++)
        fine_at[i] = -side;
    slide(&coarse, columns->coarse, side, -side, 0);

    for (int x = 0; x < width; x++) {
        if (x > 0)
            slide(&coarse, columns->coarse, side, x - 1, x);
        const int high = bin_of_rank(&coarse, rank);
        slide(&fine[high], columns->fine[high], side, fine_at[high], x);
        fine_at[high] = x;
        const int below = high > 0 ? coarse[high - 1] : 0;
        to[x * channels] = (uint8_t)(high * BINS + bin_of_rank(&fine[high], rank - below));
    }
}

/* Perreault and Hébert's method: a histogram for each column, so that the radius costs nothing. */
VECTORIZED static void median_by_histogram(const struct step *step, const struct tile *tile)
{
    const int side = 2 * tile->margin + 1, width = tile->width + side - 1;
    struct columns *columns = tile->room;
    for (int c = 0; c < tile->channels; c++) {
        memset(columns->coarse, 0, (size_t)width * sizeof(bin_vector));
        for (int i = 0; i < BINS; i++)
            memset(columns->fine[i], 0, (size_t)width * sizeof(bin_vector));
        for (int y = 0; y < tile->height + side - 1; y++) {
            const uint8_t *row = tile->pixels + y * tile->stride + c;
            count_row(columns, row, width, tile->channels, 1);
            if (y < side - 1)
                continue;
            find_medians(columns, side, tile->width, tile_target(step, tile, y - side + 1) + c,
                         tile->channels);
            count_row(columns, row - (side - 1) * tile->stride, width, tile->channels, -1);
        }
    }
}

void cpu_median(struct cpu_lane *lane, const struct step *step)
{
    struct tiling tiling = {.margin = step->radius,
                            .fixed_room = sizeof(uint8_t[5][MAX_STRIDE]),
                            .filter = median_by_sorting};
    if (step->radius > MAX_COUNTING_RADIUS) {
        tiling.filter = median_by_histogram;
        tiling.fixed_room = sizeof(struct columns);
    } else if (step->radius > 2) {
        tiling.filter = median_by_counting;
    }
    cpu_tiles(lane, step, tiling);
}
