/*
 * All that a back end needs for a deep step. The step is a short list of passes. A pass is a call
 * of pass_run() for each position in a rectangle, in any order or all at once, and ends before the
 * next one begins.
 */
#pragma once

#include "ops/deep/filters.h"
#include "ops/deep/map.h"
#include "ops/deep/measure.h"

/* clang-format off */
#define EACH_PASS(X) \
    X(PASS_FILL) X(PASS_MAP) X(PASS_BLEND) X(PASS_PICK) X(PASS_WARP) \
    X(PASS_TAPS_ACROSS) X(PASS_TAPS_DOWN) X(PASS_EXTREME_ACROSS) X(PASS_EXTREME_DOWN) \
    X(PASS_CONVOLVE) X(PASS_BILATERAL) X(PASS_MEDIAN) X(PASS_SOBEL) \
    X(PASS_CLEAR_COUNTS) X(PASS_COUNT_KEYS) X(PASS_COUNT) X(PASS_SUM_GROUPS) X(PASS_ACCUMULATE) \
    X(PASS_DECIDE) X(PASS_SET_RANGE) X(PASS_FILL_TABLE) \
    X(PASS_CLEAR_EXTENT) X(PASS_BOUNDS)

enum pass_kind {
#define PASS_NAME(name) name,
    EACH_PASS(PASS_NAME)
#undef PASS_NAME
};
/* clang-format on */

struct deep_pass {
    enum pass_kind kind;
    int width, height;
};

struct deep_passes {
    struct deep_pass list[12];
    int count;
};

static inline void passes_add(struct deep_passes *passes, enum pass_kind kind, int width,
                              int height)
{
    const struct deep_pass pass = {kind, width, height};
    passes->list[passes->count++] = pass;
}

static inline void passes_add_histogram(struct deep_passes *passes, enum pass_kind counting,
                                        struct image source)
{
    passes_add(passes, PASS_CLEAR_COUNTS, LEVEL_GROUP, LEVEL_GROUPS);
    passes_add(passes, counting, source.width, source.height);
    passes_add(passes, PASS_SUM_GROUPS, LEVEL_GROUPS, 1);
    passes_add(passes, PASS_ACCUMULATE, LEVEL_GROUPS, 1);
    passes_add(passes, PASS_DECIDE, 1, 1);
}

/* The pass that writes the step's target. */
static inline enum pass_kind last_pass(enum step_kind kind)
{
    switch (kind) {
    case STEP_FILL:
        return PASS_FILL;
    case STEP_MAP:
        return PASS_MAP;
    case STEP_BLEND:
        return PASS_BLEND;
    case STEP_PICK:
        return PASS_PICK;
    case STEP_WARP:
        return PASS_WARP;
    case STEP_RESAMPLE:
    case STEP_BLUR:
        return PASS_TAPS_DOWN;
    case STEP_ERODE:
    case STEP_DILATE:
        return PASS_EXTREME_DOWN;
    case STEP_CONVOLVE:
        return PASS_CONVOLVE;
    case STEP_BILATERAL:
        return PASS_BILATERAL;
    case STEP_MEDIAN:
        return PASS_MEDIAN;
    default:
        assert(kind == STEP_SOBEL);
        return PASS_SOBEL;
    }
}

static inline struct deep_passes step_passes(const struct step *step)
{
    const struct image source = step->source, target = step->target;
    struct deep_passes passes;
    passes.count = 0;
    if (step->kind == STEP_LEVELS) {
        if (source.sample == SAMPLE_FLOAT)
            passes_add_histogram(&passes, PASS_COUNT_KEYS, source);
        passes_add(&passes, PASS_SET_RANGE, 1, 1);
        passes_add_histogram(&passes, PASS_COUNT, source);
        passes_add(&passes, PASS_FILL_TABLE, LEVEL_GROUP, LEVEL_GROUPS);
    } else if (step->kind == STEP_BOUNDS) {
        passes_add(&passes, PASS_CLEAR_EXTENT, 1, 1);
        passes_add(&passes, PASS_BOUNDS, source.width, source.height);
    } else {
        const enum pass_kind last = last_pass(step->kind);
        if (last == PASS_TAPS_DOWN || last == PASS_EXTREME_DOWN)
            passes_add(&passes, last == PASS_TAPS_DOWN ? PASS_TAPS_ACROSS : PASS_EXTREME_ACROSS,
                       target.width, source.height);
        passes_add(&passes, last, target.width, target.height);
    }
    return passes;
}

/* The passes of STEP_LEVELS and STEP_BOUNDS. */
PORTABLE void pass_measure(enum pass_kind kind, const struct step *step, struct image source, int x,
                           int y)
{
    const struct extent nothing = {0, 0, 0, 0};
    if (kind == PASS_CLEAR_COUNTS)
        histogram_of(step)->counts[y * LEVEL_GROUP + x] = 0;
    else if (kind == PASS_COUNT_KEYS || kind == PASS_COUNT)
        levels_count(step, source, kind == PASS_COUNT_KEYS, x, y);
    else if (kind == PASS_SUM_GROUPS)
        levels_sum_group(histogram_of(step), x);
    else if (kind == PASS_ACCUMULATE)
        levels_accumulate(histogram_of(step), x);
    else if (kind == PASS_DECIDE)
        levels_decide(&step->levels, histogram_of(step));
    else if (kind == PASS_SET_RANGE)
        levels_set_range(step);
    else if (kind == PASS_FILL_TABLE)
        step->levels.deep_table->entries[y * LEVEL_GROUP + x] =
            levels_entry(step, y * LEVEL_GROUP + x);
    else if (kind == PASS_CLEAR_EXTENT)
        *step->bounds.extent = nothing;
    else
        deep_bounds(&step->bounds, source, x, y);
}

/*
 * `source` is the step's own. It is passed apart so that a caller can make its channels and its
 * sample type constants, as `kind` should be.
 */
PORTABLE void pass_run(enum pass_kind kind, const struct step *step, struct image source, int x,
                       int y)
{
    const bool has_taps = kind == PASS_TAPS_ACROSS || kind == PASS_TAPS_DOWN;
    const struct image between = image_at(
        step->scratch, has_taps ? deep_between_passes(source, step->target) : image_shape(source));
    const struct image target = step->target;
    switch (kind) {
    case PASS_FILL:
        deep_store(target, x, y, deep_pixel_of(step->fill));
        break;
    case PASS_MAP:
        deep_store(target, x, y, deep_map(&step->map, source, x, y));
        break;
    case PASS_BLEND:
        deep_store(target, x, y, deep_blend(&step->blend, source, x, y));
        break;
    case PASS_PICK:
        deep_store(target, x, y, deep_load(source, step->pick.columns[x], step->pick.rows[y]));
        break;
    case PASS_WARP:
        deep_store(target, x, y, deep_warp(step, source, x, y));
        break;
    case PASS_TAPS_ACROSS:
        deep_store(between, x, y, deep_taps(step, source, false, x, y));
        break;
    case PASS_TAPS_DOWN:
        deep_store(target, x, y, deep_taps(step, between, true, x, y));
        break;
    case PASS_EXTREME_ACROSS:
        deep_store(between, x, y, deep_extreme(step, source, false, x, y));
        break;
    case PASS_EXTREME_DOWN:
        deep_store(target, x, y, deep_extreme(step, between, true, x, y));
        break;
    case PASS_CONVOLVE:
    case PASS_BILATERAL:
        deep_store(target, x, y, deep_window(step, source, kind == PASS_BILATERAL, x, y));
        break;
    case PASS_MEDIAN:
        deep_median(step, source, x, y);
        break;
    case PASS_SOBEL:
        deep_store(target, x, y, deep_sobel(source, x, y));
        break;
    default:
        pass_measure(kind, step, source, x, y);
    }
}
