/* STEP_MEDIAN, STEP_ERODE and STEP_DILATE. Channels do not mix, so a row is just samples. */
#include <string.h>

#include "cpu/tile.h"

enum {
    MAX_COUNTING_RADIUS = 7 /* A square's samples can be counted in a byte. */
};

PORTABLE uint8_t least(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

PORTABLE uint8_t greatest(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

PORTABLE uint8_t middle(uint8_t a, uint8_t b, uint8_t c)
{
    return greatest(least(a, b), least(greatest(a, b), c));
}

/* With the columns sorted, the median is the middle of three candidates. */
VECTORIZED static void median_of_nine(const struct step *step, const struct tile *tile)
{
    const int next = tile->channels, count = tile->width * next, stride = tile->stride;
    uint8_t low[(TILE_WIDTH + 2) * 4], mid[sizeof low], high[sizeof low];
    for (int y = 0; y < tile->height; y++) {
        const uint8_t *row = tile->pixels + y * stride;
        for (int i = 0; i < stride && i < (int)sizeof low; i++) {
            const uint8_t a = row[i], b = row[i + stride], c = row[i + 2 * stride];
            low[i] = least(least(a, b), c);
            mid[i] = middle(a, b, c);
            high[i] = greatest(greatest(a, b), c);
        }
        uint8_t *restrict to = tile_target(step, tile, y);
        for (int i = 0; i < count; i++)
            to[i] = middle(greatest(greatest(low[i], low[i + next]), low[i + 2 * next]),
                           middle(mid[i], mid[i + next], mid[i + 2 * next]),
                           least(least(high[i], high[i + next]), high[i + 2 * next]));
    }
}

/* Finds a block's medians bit by bit, by counting the samples below each guess. */
PORTABLE void count_block(const struct tile *tile, const uint8_t *corner, uint8_t *restrict found,
                          int side)
{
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
            found[i] |= below[i] <= (uint8_t)(side * side / 2) ? bit : 0;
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
    struct tiling tiling = {.margin = step->radius, .filter = median_of_nine};
    if (step->radius > MAX_COUNTING_RADIUS) {
        tiling.filter = median_by_histogram;
        tiling.room = (size_t)divide_up(BINS, 2 * step->radius + 1);
    } else if (step->radius > 1) {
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
