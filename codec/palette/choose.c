#include "codec/palette/choose.h"

#include <math.h>

enum {
    /* Refining may compare this many pairs of colours, and more for each pixel that was offered. */
    REFINING_BUDGET = 1 << 22,
    REFINING_BUDGET_PER_PIXEL = 64,
    MAX_REFINEMENTS = 4,
    LEAST_ERROR = 16 /* A box with less is not worth another entry. */
};

void sampler_begin(struct sampler *sampler)
{
    sampler->count = 0;
    sampler->step = 1;
    sampler->wait = sampler->random = 0;
}

/* When it is full it keeps half, and goes on half as often. Uneven gaps keep clear of patterns. */
void sampler_take(struct sampler *sampler, union color color)
{
    if (sampler->count == MAX_SAMPLES) {
        sampler->count /= 2;
        for (int i = 0; i < sampler->count; i++)
            sampler->colors[i] = sampler->colors[2 * i + __builtin_parity((unsigned)i)];
        sampler->step *= 2;
    }
    sampler->colors[sampler->count++] = color_weighed(color);
    sampler->random = sampler->random * 1664525 + 1013904223;
    sampler->wait = (sampler->random >> 8) % (2 * sampler->step - 1);
}

/* Some of the samples, which one entry of the palette stands for. */
struct box {
    union color *colors;
    int count;
    double mean[4];
    int axis;     /* The channel that varies most. */
    double error; /* The squared distances from the mean, summed. */
};

VECTORIZED static struct box measure_box(union color *colors, int count)
{
    struct box box = {.colors = colors, .count = count};
    uint32_t sums[4] = {0}, squares[4] = {0}; /* MAX_SAMPLES keeps them in range. */
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < 4; c++) {
            sums[c] += colors[i].at[c];
            squares[c] += (uint32_t)(colors[i].at[c] * colors[i].at[c]);
        }
    }
    double largest = 0;
    for (int c = 0; c < 4 && count > 0; c++) {
        const int64_t sum = sums[c];
        const double error = (double)((int64_t)squares[c] * count - sum * sum) / count;
        box.mean[c] = (double)sum / count;
        box.error += error;
        box.axis = error > largest ? c : box.axis;
        largest = fmax(error, largest);
    }
    return box;
}

/* Keeps the colours below `limit` on an axis, and returns the others. A branch would be slower. */
static struct box split_box(struct box *box, int axis, int limit)
{
    union color *colors = box->colors;
    const int count = box->count;
    int low = 0;
    for (int i = 0; i < count; i++) {
        const union color color = colors[i];
        const bool is_low = colors[i].at[axis] < limit;
        colors[i] = colors[low];
        colors[low] = color;
        low += is_low;
    }
    *box = measure_box(colors, low);
    return measure_box(colors + low, count - low);
}

/* Splits the box with the largest error until there are `limit`. Returns their number. */
static int split_samples(struct sampler *sampler, int limit, struct box *boxes)
{
    boxes[0] = measure_box(sampler->colors, sampler->count);
    int count = 1;
    /* Opaque colours go first into a box of their own, so that they stay opaque. */
    if (limit > 1 && boxes[0].mean[3] < 255) {
        boxes[1] = split_box(&boxes[0], 3, 255);
        count += boxes[1].count > 0;
    }
    while (count < limit) {
        struct box *worst = boxes;
        for (struct box *box = boxes; box < boxes + count; box++)
            worst = box->error > worst->error ? box : worst;
        if (worst->error < LEAST_ERROR)
            break;
        boxes[count++] = split_box(worst, worst->axis, (int)ceil(worst->mean[worst->axis]));
    }
    return count;
}

/* A round of k-means: each mean moves to that of the samples that are nearest to it. */
VECTORIZED static void refine_means(const struct sampler *sampler, struct box *boxes, int count)
{
    int16_t means[4][MAX_COLORS];
    uint32_t sums[MAX_COLORS][4] = {0}, counts[MAX_COLORS] = {0};
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 4; c++)
            means[c][i] = (int16_t)(boxes[i].mean[c] + 0.5);
    for (int k = 0; k < sampler->count; k++) {
        const union color color = sampler->colors[k];
        const int nearest =
            nearest_of(means, count, (int[]){color.at[0], color.at[1], color.at[2], color.at[3]});
        if ((color.at[3] == 255) != (means[3][nearest] == 255))
            continue;
        counts[nearest]++;
        for (int c = 0; c < 4; c++)
            sums[nearest][c] += color.at[c];
    }
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 4 && counts[i] > 0; c++)
            boxes[i].mean[c] = (double)sums[i][c] / counts[i];
}

void palette_choose(struct sampler *sampler, int limit, struct palette *palette)
{
    if (sampler->count == 0)
        return;
    struct box boxes[MAX_COLORS];
    const int count = split_samples(sampler, limit - palette->count, boxes);
    const size_t samples = (size_t)sampler->count;
    const size_t budget = REFINING_BUDGET + REFINING_BUDGET_PER_PIXEL * samples * sampler->step;
    for (size_t i = min_size(budget / ((size_t)count * samples), MAX_REFINEMENTS); i > 0; i--)
        refine_means(sampler, boxes, count);
    for (const struct box *box = boxes; box < boxes + count; box++) {
        union color color = {.at[3] = (uint8_t)(box->mean[3] + 0.5)};
        for (int c = 0; c < 3; c++)
            color.at[c] = clamp_byte((int)(box->mean[c] * 255 / box->mean[3] + 0.5));
        palette_add(palette, color, limit);
    }
}
