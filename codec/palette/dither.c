#include "codec/palette/dither.h"

#include <string.h>

enum {
    CELL_BITS = 6, /* Of each channel, in the table of nearest colours. */
    CELLS = 1 << 3 * CELL_BITS,
    ANSWER_BITS = 13,
    FAR_FROM_ALL = 1000,
    MAX_ERROR = 24,   /* Larger errors would smear across edges. */
    SEARCH_COST = 16, /* In credit, of which each pixel earns 1. */
    FIRST_CREDIT = 4096 * SEARCH_COST,
    MEASURED_SAMPLES = 1024
};

struct ditherer {
    const struct palette *palette;
    int16_t weighed[4][MAX_COLORS];
    int16_t opaque[4][MAX_COLORS]; /* The same, with the other entries out of reach. */
    /* A hash table of opaque colours that have been searched for: each is RGB << 8 | index. */
    uint32_t answers[1 << ANSWER_BITS];
    uint8_t nearest[CELLS];     /* The last answer in each cell of similar colours. */
    uint64_t known[CELLS / 64]; /* A bit for each of `nearest`, so only this needs clearing. */
    int credit;                 /* Pays for searches in cells that have an answer. */
    int width;
    int below[][4]; /* The errors for the next row, from one column to the left. */
};

size_t ditherer_bytes(int width)
{
    return sizeof(struct ditherer) + ((size_t)width + 1) * sizeof(int[4]);
}

struct ditherer *ditherer_new(int width, struct pool *pool, struct error *error)
{
    struct ditherer *ditherer = pool_alloc_raw(pool, ditherer_bytes(width), error);
    if (ditherer)
        ditherer->width = width;
    return ditherer;
}

void ditherer_begin(struct ditherer *ditherer, const struct palette *palette)
{
    ditherer->palette = palette;
    ditherer->credit = FIRST_CREDIT;
    memset(ditherer->answers, 0, sizeof ditherer->answers);
    memset(ditherer->known, 0, sizeof ditherer->known);
    memset(ditherer->below, 0, ((size_t)ditherer->width + 1) * sizeof *ditherer->below);
    for (int i = 0; i < palette->count; i++) {
        const union color color = color_weighed(palette->colors[i]);
        for (int c = 0; c < 4; c++)
            ditherer->weighed[c][i] = ditherer->opaque[c][i] = color.at[c];
        if (color.at[3] < 255)
            ditherer->opaque[3][i] = (int16_t)(color.at[3] - FAR_FROM_ALL);
    }
    /* An empty entry reads as black, so black's own must hold its answer. */
    ditherer->answers[0] =
        (uint32_t)nearest_of(ditherer->opaque, palette->count, (int[]){0, 0, 0, 255});
}

/*
 * A drawing repeats few colours, and each gets its nearest. A photo has too many to search for, so
 * once the credit is spent, a colour gets the answer for another in its cell.
 */
static int find_nearest(struct ditherer *ditherer, const int color[4])
{
    const int count = ditherer->palette->count, shift = 8 - CELL_BITS;
    if (color[3] < 255)
        return nearest_of(ditherer->weighed, count, color);
    const int cell =
        (color[0] >> shift << CELL_BITS | color[1] >> shift) << CELL_BITS | color[2] >> shift;
    const uint32_t rgb = (uint32_t)(color[0] << 16 | color[1] << 8 | color[2]);
    uint32_t *answer = &ditherer->answers[rgb * 2654435761U >> (32 - ANSWER_BITS)];
    const bool known = ditherer->known[cell / 64] >> cell % 64 & 1;
    if ((!known || ditherer->credit > 0) && *answer >> 8 != rgb) {
        ditherer->credit -= known ? SEARCH_COST : 0;
        ditherer->known[cell / 64] |= 1ULL << cell % 64;
        ditherer->nearest[cell] = (uint8_t)nearest_of(ditherer->opaque, count, color);
        *answer = rgb << 8 | ditherer->nearest[cell];
    }
    return (uint8_t)(*answer >> 8 == rgb ? *answer : ditherer->nearest[cell]);
}

VECTORIZED double ditherer_error(struct ditherer *ditherer, const struct sampler *sampler)
{
    int sum = 0, count = 0;
    for (int i = 0; i < sampler->count; i += sampler->count / MEASURED_SAMPLES + 1, count++) {
        const uint8_t *at = sampler->colors[i].at;
        const int index = nearest_of(ditherer->weighed, ditherer->palette->count,
                                     (int[]){at[0], at[1], at[2], at[3]});
        for (int c = 0; c < 4; c++)
            sum += (at[c] - ditherer->weighed[c][index]) * (at[c] - ditherer->weighed[c][index]);
    }
    return (double)sum / max_int(count, 1);
}

/* Replaces the error that the pixel gets by the one that it passes on. Alpha is not dithered. */
static int dither_pixel(struct ditherer *ditherer, union color color, int error[3])
{
    const union color weighed = color_weighed(color);
    int wanted[4] = {[3] = weighed.at[3]};
    for (int c = 0; c < 3; c++)
        wanted[c] = clamp_int(weighed.at[c] + error[c], 0, wanted[3]);
    const int index = find_nearest(ditherer, wanted);
    for (int c = 0; c < 3; c++)
        error[c] = clamp_int(wanted[c] - ditherer->weighed[c][index], -MAX_ERROR, MAX_ERROR);
    return index;
}

/*
 * Sierra's lightest error diffusion: half to the right, a quarter below, a quarter below left.
 * It runs at half strength, because noise is what makes a file large. For the same reason a flat
 * area stays flat if the palette has its colour.
 */
VECTORIZED void dither_row(struct ditherer *ditherer, const union color *colors,
                           const uint8_t *wanted, int width, uint8_t *indices)
{
    int(*below)[4] = ditherer->below;
    int error[3] = {0};
    ditherer->credit = min_int(ditherer->credit + width, FIRST_CREDIT);
    for (int x = 0; x < width; x++) {
        const bool skipped = wanted && !wanted[x];
        const bool flat = colors[x].at[3] == 0 || (x > 0 && colors[x].word == colors[x - 1].word);
        const int exact = flat && !skipped ? palette_find(ditherer->palette, colors[x]) : -1;
        for (int c = 0; c < 3; c++)
            error[c] = skipped || exact >= 0 ? 0 : (2 * error[c] + below[x + 1][c]) / 8;
        if (!skipped)
            indices[x] = (uint8_t)(exact >= 0 ? exact : dither_pixel(ditherer, colors[x], error));
        for (int c = 0; c < 3; c++) {
            below[x][c] += error[c];
            below[x + 1][c] = error[c];
        }
    }
    memset(below[0], 0, sizeof below[0]);
}
