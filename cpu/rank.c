/* STEP_MEDIAN, STEP_ERODE and STEP_DILATE. Channels do not mix, so a row is just samples. */
#include <string.h>

#include "cpu/tile.h"

enum {
    MAX_STRIDE = (TILE_WIDTH + TILE_BLOCK) * 4,
    MAX_COUNTING_RADIUS = 5 /* Beyond it, histograms are faster. */
};

PORTABLE uint8_t least(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

PORTABLE uint8_t greatest(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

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

/* With columns and then rows sorted, the median lies on one of the three middle diagonals. */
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
    uint8_t columns[5][MAX_STRIDE] = {0};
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

/* Counts of each level, then of each 16 levels. */
enum {
    COARSE = 256,
    BINS = COARSE + 16
};

PORTABLE void column_change(uint8_t *column, uint8_t sample, int change)
{
    column[sample] += change;
    column[COARSE + sample / 16] += change;
}

PORTABLE uint8_t histogram_median(const uint16_t *bins, int rank)
{
    int level = 0;
    for (; rank >= bins[COARSE + level / 16]; level += 16)
        rank -= bins[COARSE + level / 16];
    for (; rank >= bins[level]; level++)
        rank -= bins[level];
    return (uint8_t)level;
}

PORTABLE void slide_square(uint8_t (*columns)[BINS], int side, int width, uint8_t *to, int channels)
{
    uint16_t bins[BINS] = {0};
    for (int x = 0; x < side; x++) {
        for (int i = 0; i < BINS; i++)
            bins[i] += columns[x][i];
    }
    to[0] = histogram_median(bins, side * side / 2);
    for (int x = 1; x < width; x++) {
        for (int i = 0; i < BINS; i++)
            bins[i] += (int8_t)(columns[x + side - 1][i] - columns[x - 1][i]);
        to[x * channels] = histogram_median(bins, side * side / 2);
    }
}

/* Perreault and Hébert's method: a histogram for each column, so that the radius costs nothing. */
VECTORIZED static void median_by_histogram(const struct step *step, const struct tile *tile)
{
    const int side = 2 * tile->margin + 1, width = tile->width + side - 1;
    uint8_t(*columns)[BINS] = tile->room;
    for (int c = 0; c < tile->channels; c++) {
        memset(columns, 0, (size_t)width * BINS);
        for (int y = 0; y < tile->height + side - 1; y++) {
            const uint8_t *row = tile->pixels + y * tile->stride + c;
            for (int x = 0; x < width; x++) {
                column_change(columns[x], row[x * tile->channels], 1);
                if (y >= side)
                    column_change(columns[x], row[x * tile->channels - side * tile->stride], -1);
            }
            if (y >= side - 1)
                slide_square(columns, side, tile->width, tile_target(step, tile, y - side + 1) + c,
                             tile->channels);
        }
    }
}

void cpu_median(struct cpu_lane *lane, const struct step *step)
{
    struct tiling tiling = {.margin = step->radius, .filter = median_by_sorting};
    if (step->radius > MAX_COUNTING_RADIUS) {
        tiling.filter = median_by_histogram;
        tiling.room = (size_t)divide_up(BINS, 2 * step->radius + 1);
    } else if (step->radius > 2) {
        tiling.filter = median_by_counting;
    }
    cpu_tiles(lane, step, tiling);
}

PORTABLE void extremes(bool dilates, const uint8_t *restrict from, int apart, uint8_t *restrict to,
                       int count)
{
    if (dilates) {
        for (int i = 0; i < count; i++)
            to[i] = greatest(from[i], from[i + apart]);
    } else {
        for (int i = 0; i < count; i++)
            to[i] = least(from[i], from[i + apart]);
    }
}

/* Each pass over the tile doubles the run that a sample stands for, first down and then across. */
VECTORIZED static void morph_tile(const struct step *step, const struct tile *tile)
{
    const int side = 2 * tile->margin + 1;
    const int units[2] = {tile->stride, tile->channels};
    const uint8_t *from = tile->pixels;
    int count = (int)tile->size;
    int passes = 0;
    for (int axis = 0; axis < 2; axis++) {
        for (int run = 1; run < side; run *= 2) {
            const int apart = min_int(run, side - run) * units[axis];
            uint8_t *to = (uint8_t *)tile->room + (size_t)(passes++ % 2) * tile->size;
            count -= apart;
            extremes(step->kind == STEP_DILATE, from, apart, to, count);
            from = to;
        }
    }
    for (int y = 0; y < tile->height; y++)
        memcpy(tile_target(step, tile, y), from + y * tile->stride,
               (size_t)tile->width * (size_t)tile->channels);
}

void cpu_morph(struct cpu_lane *lane, const struct step *step)
{
    cpu_tiles(lane, step, (struct tiling){step->radius, false, 2, morph_tile});
}
