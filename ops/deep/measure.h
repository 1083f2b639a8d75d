/*
 * STEP_LEVELS and STEP_BOUNDS on deep images.
 *
 * The histogram has DEEP_LEVELS bins, one for each 16-bit value. Floats have no fixed range, so
 * they are counted twice: first by the top 16 bits of their float_key(), which finds the range that
 * matters, and then in even steps over that range.
 */
#pragma once

#include <assert.h>
#include <math.h>

#include "ops/deep/pixel.h"
#include "ops/pixel/measure.h"

enum {
    LEVEL_GROUP = 256, /* The bins that one call of the summing functions takes. */
    LEVEL_GROUPS = DEEP_LEVELS / LEVEL_GROUP
};

/* The scratch of STEP_LEVELS. */
struct deep_histogram {
    unsigned long long counts[DEEP_LEVELS]; /* Cumulative, after levels_accumulate(). */
    struct tally groups[LEVEL_GROUPS];
    double scores[LEVEL_GROUPS]; /* The highest otsu_score() in each group, */
    int scorers[LEVEL_GROUPS];   /* and the first level that has it. */
    int low, high, otsu;         /* The levels that levels_decide() has found. */
};

static_assert(sizeof(struct deep_histogram) <= DEEP_HISTOGRAM_BYTES, "it must fit its scratch");

/* The GPU runs a pass's calls together, and the CPU in turn. */
#ifdef __CUDA_ARCH__
#define SHARED_INCREMENT(place)    atomicAdd(place, 1ULL)
#define SHARED_RAISE(place, value) (void)(*(place) < (value) && atomicMax(place, value))
#else
#define SHARED_INCREMENT(place)    (++*(place))
#define SHARED_RAISE(place, value) (*(place) = max_int(*(place), value))
#endif

PORTABLE struct deep_histogram *histogram_of(const struct step *step)
{
    return (struct deep_histogram *)step->scratch;
}

/* Not-a-number and the infinities are left out. */
PORTABLE void count_sample(const struct step *step, bool by_key, float sample)
{
    if (!(fabsf(sample) < INFINITY))
        return;
    const int level =
        by_key ? (int)(float_key(sample) >> 16) : deep_level(step->levels.deep_table, sample);
    SHARED_INCREMENT(&histogram_of(step)->counts[level]);
}

PORTABLE void levels_count(const struct step *step, struct image source, bool by_key, int x, int y)
{
    const struct deep_pixel pixel = deep_load(source, x, y);
    if (pixel.at[ALPHA] == 0)
        return;
    if (source.channels < 3 || step->levels.kind != LEVELS_STRETCH) {
        count_sample(step, by_key, deep_luma(pixel));
        return;
    }
    UNROLLED
    for (int c = 0; c < 3; c++)
        count_sample(step, by_key, pixel.at[c]);
}

PORTABLE void tally_add(struct tally *tally, uint64_t count, uint64_t luma_sum)
{
    tally->count += count;
    tally->luma_sum += luma_sum;
}

PORTABLE void levels_sum_group(struct deep_histogram *histogram, int group)
{
    struct tally sum = {0, 0};
    for (int level = group * LEVEL_GROUP; level < (group + 1) * LEVEL_GROUP; level++)
        tally_add(&sum, histogram->counts[level], histogram->counts[level] * (uint64_t)level);
    histogram->groups[group] = sum;
}

/* Makes a group's counts cumulative, and finds its best level for Otsu's method. */
PORTABLE void levels_accumulate(struct deep_histogram *histogram, int group)
{
    struct tally up_to = {0, 0}, all = {0, 0};
    for (int i = 0; i < LEVEL_GROUPS; i++) {
        if (i == group)
            up_to = all;
        tally_add(&all, histogram->groups[i].count, histogram->groups[i].luma_sum);
    }
    double best = 0;
    int scorer = 0;
    for (int level = group * LEVEL_GROUP; level < (group + 1) * LEVEL_GROUP; level++) {
        const uint64_t count = histogram->counts[level];
        tally_add(&up_to, count, count * (uint64_t)level);
        histogram->counts[level] = up_to.count;
        const double score = count > 0 ? otsu_score(up_to, all) : 0;
        scorer = score > best ? level : scorer;
        best = score > best ? score : best;
    }
    histogram->scores[group] = best;
    histogram->scorers[group] = scorer;
}

/* The level of the sample that has `rank` others before it. */
PORTABLE int level_of_rank(const struct deep_histogram *histogram, uint64_t rank)
{
    int level = 0;
    for (int step = DEEP_LEVELS / 2; step > 0; step /= 2)
        level += histogram->counts[level + step - 1] <= rank ? step : 0;
    return level;
}

PORTABLE void levels_decide(const struct levels *levels, struct deep_histogram *histogram)
{
    const uint64_t all = histogram->counts[DEEP_LEVELS - 1];
    histogram->low = level_of_rank(histogram, levels_low_rank(levels, all));
    histogram->high = level_of_rank(histogram, levels_high_rank(levels, all));
    int best = 0;
    for (int group = 1; group < LEVEL_GROUPS; group++)
        best = histogram->scores[group] > histogram->scores[best] ? group : best;
    histogram->otsu = histogram->scorers[best];
}

/* Sets the range of the table: 0 to 1, or for floats what counting them by key has found. */
PORTABLE void levels_set_range(const struct step *step)
{
    const struct deep_histogram *histogram = histogram_of(step);
    double low = 0, high = 1;
    if (step->source.sample == SAMPLE_FLOAT && histogram->counts[DEEP_LEVELS - 1] > 0) {
        low = float_of_key((uint32_t)histogram->low << 16);
        high = float_of_key((uint32_t)histogram->high << 16 | 0xffff);
    }
    const double scale = (DEEP_LEVELS - 1) / (high - low);
    step->levels.deep_table->low = (float)low;
    step->levels.deep_table->scale = (float)(scale < 1e30 ? scale : 1e30);
}

/* An image of one level has nothing to spread, and stays as it is. */
PORTABLE float levels_entry(const struct step *step, int level)
{
    const struct deep_histogram *histogram = histogram_of(step);
    const struct deep_table *table = step->levels.deep_table;
    const int low = histogram->low, high = histogram->high;
    if (step->levels.kind == LEVELS_OTSU)
        return level > histogram->otsu ? 1.0f : 0.0f;
    if (high <= low)
        return table->low + (float)level / table->scale;
    if (step->levels.kind == LEVELS_STRETCH)
        return clamp_unit((float)(level - low) / (float)(high - low));
    const unsigned long long *up_to = histogram->counts;
    return level <= low ? 0.0f
                        : (float)(up_to[level] - up_to[low]) / (float)(up_to[high] - up_to[low]);
}

/* Widens the step's result to take in the pixel, if that is content. */
PORTABLE void deep_bounds(const struct bounds *bounds, struct image source, int x, int y)
{
    const struct deep_pixel pixel = deep_premultiply(deep_load(source, x, y));
    const struct deep_pixel border = deep_premultiply(
        bounds->has_color ? deep_pixel_of(bounds->color) : deep_load(source, 0, 0));
    /* A quarter of a 16-bit level keeps rounding errors from counting as content. */
    const float limit = (float)bounds->threshold / 255 + 0.25f / 65535;
    bool is_content = false;
    UNROLLED
    for (int c = 0; c < 4; c++)
        is_content |= fabsf(pixel.at[c] - border.at[c]) > limit;
    if (!is_content)
        return;
    SHARED_RAISE(&bounds->extent->left, source.width - x);
    SHARED_RAISE(&bounds->extent->top, source.height - y);
    SHARED_RAISE(&bounds->extent->right, x + 1);
    SHARED_RAISE(&bounds->extent->bottom, y + 1);
}
