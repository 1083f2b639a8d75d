/* The steps on deep images that make a pixel from its neighbours. */
#pragma once

#include <math.h>

#include "ops/deep/pixel.h"
#include "ops/pixel/edges.h"
#include "ops/pixel/warp.h"
#include "ops/pixel/window.h"

/* Pixel `index` of the column through x, y if `down`, and otherwise of the row. */
PORTABLE struct deep_pixel load_along(struct image image, bool down, int x, int y, int index)
{
    return deep_load(image, down ? x : index, down ? index : y);
}

/*
 * One pass of STEP_RESAMPLE or STEP_BLUR. The pass across premultiplies, and the pass down undoes
 * that. Taps of weight 0 are skipped, so that an infinite sample spreads no further than it must.
 */
PORTABLE struct deep_pixel deep_taps(const struct step *step, struct image input, bool down, int x,
                                     int y)
{
    const int output = down ? y : x, length = down ? input.height : input.width;
    const bool blurs = step->kind == STEP_BLUR, has_alpha = channels_have_alpha(input.channels);
    const struct taps *taps = down ? &step->resample.down : &step->resample.across;
    const int count = blurs ? 2 * step->blur.radius + 1 : taps->count;
    const int start = blurs ? output - step->blur.radius : taps->starts[output];
    const int16_t *weights =
        blurs ? step->blur.weights : taps->weights + (size_t)output * (size_t)count;

    struct deep_pixel sum = {{0}};
    for (int k = 0; k < count; k++) {
        if (weights[k] == 0)
            continue;
        const struct deep_pixel pixel = load_along(input, down, x, y, reflect(start + k, length));
        deep_add(&sum, (float)weights[k] * (1.0f / WEIGHT_ONE),
                 has_alpha && !down ? deep_premultiply(pixel) : pixel);
    }
    return has_alpha && down ? deep_unpremultiply(sum) : sum;
}

/* One pass of STEP_ERODE or STEP_DILATE. */
PORTABLE struct deep_pixel deep_extreme(const struct step *step, struct image input, bool down,
                                        int x, int y)
{
    const int center = down ? y : x, length = down ? input.height : input.width;
    const float sign = step->kind == STEP_DILATE ? 1.0f : -1.0f;
    struct deep_pixel most = {{-INFINITY, -INFINITY, -INFINITY, -INFINITY}};
    for (int i = max_int(center - step->radius, 0); i <= min_int(center + step->radius, length - 1);
         i++) {
        const struct deep_pixel pixel = load_along(input, down, x, y, i);
        UNROLLED
        for (int c = 0; c < 4; c++)
            most.at[c] = sign * pixel.at[c] > most.at[c] ? sign * pixel.at[c] : most.at[c];
    }
    UNROLLED
    for (int c = 0; c < 4; c++)
        most.at[c] *= sign;
    return most;
}

/* How the samples of a square lie around a guess at their median. All but `count` are keys. */
struct split {
    int count;      /* Of the samples up to and including the guess. */
    uint32_t below; /* The greatest of those. */
    uint32_t above; /* The least of the others. */
    uint32_t lowest, highest;
};

PORTABLE uint32_t sample_key(const uint8_t *samples, enum sample_type type, int index)
{
    return type == SAMPLE_16 ? ((const uint16_t *)samples)[index]
                             : float_key(((const float *)samples)[index]);
}

PORTABLE struct split split_square(struct image source, int x, int y, int channel, int radius,
                                   uint32_t guess)
{
    struct split split = {0, 0, UINT32_MAX, UINT32_MAX, 0};
    for (int dy = -radius; dy <= radius; dy++) {
        const uint8_t *row = image_row(source, clamp_int(y + dy, 0, source.height - 1));
        for (int dx = -radius; dx <= radius; dx++) {
            const int column = clamp_int(x + dx, 0, source.width - 1);
            const uint32_t key = sample_key(row, source.sample, column * source.channels + channel);
            const uint32_t is_below = -(uint32_t)(key <= guess);
            split.count -= (int)is_below;
            split.below = (key & is_below) > split.below ? key & is_below : split.below;
            split.above = (key | is_below) < split.above ? key | is_below : split.above;
            split.lowest = key < split.lowest ? key : split.lowest;
            split.highest = key > split.highest ? key : split.highest;
        }
    }
    return split;
}

/* Halves the range that holds the median until one value is left. That needs no memory. */
PORTABLE uint32_t median_key(struct image source, int x, int y, int channel, int radius)
{
    const int rank = 2 * radius * (radius + 1); /* How many samples come before the median. */
    uint32_t guess = sample_key(deep_address(source, x, y), source.sample, channel);
    for (uint32_t low = 0, high = UINT32_MAX;; guess = low + (high - low) / 2) {
        const struct split split = split_square(source, x, y, channel, radius, guess);
        if (split.count == rank || split.count == rank + 1)
            return split.count == rank ? split.above : split.below;
        if (split.count > rank) {
            low = low > split.lowest ? low : split.lowest;
            high = split.below;
        } else {
            low = split.above;
            high = high < split.highest ? high : split.highest;
        }
        if (low == high)
            return low;
    }
}

/* Stores the result itself. The source and the target have the same sample type. */
PORTABLE void deep_median(const struct step *step, struct image source, int x, int y)
{
    uint8_t *to = (uint8_t *)deep_address(step->target, x, y);
    for (int c = 0; c < source.channels; c++) {
        const uint32_t key = median_key(source, x, y, c, step->radius);
        if (source.sample == SAMPLE_16)
            ((uint16_t *)to)[c] = (uint16_t)key;
        else
            ((float *)to)[c] = float_of_key(key);
    }
}

PORTABLE struct deep_pixel load_reflected(struct image source, int x, int y)
{
    return deep_load(source, reflect(x, source.width), reflect(y, source.height));
}

PORTABLE float difference_in_levels(struct deep_pixel a, struct deep_pixel b, int channels)
{
    const float red = fabsf(a.at[0] - b.at[0]);
    return 255 * (channels < 3 ? red : red + fabsf(a.at[1] - b.at[1]) + fabsf(a.at[2] - b.at[2]));
}

/* STEP_CONVOLVE or STEP_BILATERAL, whose parameters count 255 levels from black to white. */
PORTABLE struct deep_pixel deep_window(const struct step *step, struct image source, bool bilateral,
                                       int x, int y)
{
    const int radius = bilateral ? step->bilateral.radius : step->convolve.radius;
    const float *weights = bilateral ? step->bilateral.by_offset : step->convolve.weights;
    const int channels = channels_have_alpha(source.channels) ? 4 : 3;
    struct deep_pixel center = deep_load(source, x, y);
    struct window_sum sum = {{0}, 0};
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++, weights++) {
            if (*weights == 0)
                continue;
            struct deep_pixel neighbor = load_reflected(source, x + dx, y + dy);
            neighbor.at[ALPHA] *= 255;
            if (bilateral)
                bilateral_add(
                    &sum, *weights,
                    bilateral_falloff(difference_in_levels(center, neighbor, source.channels),
                                      step->bilateral.falloff),
                    neighbor.at, channels);
            else
                convolve_add(&sum, *weights, center.at, neighbor.at, channels);
        }
    }
    UNROLLED
    for (int c = 0; c < 3; c++) {
        if (!bilateral)
            center.at[c] = sum.color[c] + step->convolve.offset / 255;
        else if (sum.weight > 0)
            center.at[c] = sum.color[c] / sum.weight;
    }
    return center;
}

PORTABLE struct deep_pixel deep_sobel(struct image source, int x, int y)
{
    float dx = 0, dy = 0;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const float weight = (float)sobel_smoothing(3, k);
        dx += weight * (load_reflected(source, x + 1, y + k - 1).at[0] -
                        load_reflected(source, x - 1, y + k - 1).at[0]);
        dy += weight * (load_reflected(source, x + k - 1, y + 1).at[0] -
                        load_reflected(source, x + k - 1, y - 1).at[0]);
    }
    const float length = sqrtf(dx * dx + dy * dy);
    const struct deep_pixel pixel = {{length, length, length, 1.0f}};
    return pixel;
}

/* Positions keep their whole fraction, where warp_locate() rounds it to 8 bits. */
PORTABLE struct deep_pixel deep_warp(const struct step *step, struct image source, int x, int y)
{
    const struct warp *warp = &step->warp;
    const bool has_alpha = channels_have_alpha(step->target.channels);
    const float scale = warp->perspective ? 1.0f / warp_row(warp->matrix[2], x, y) : 1.0f;
    const float at_x =
        clamp_float(warp_row(warp->matrix[0], x, y) * scale, -2, (float)source.width);
    const float at_y =
        clamp_float(warp_row(warp->matrix[1], x, y) * scale, -2, (float)source.height);
    const float left = floorf(at_x), top = floorf(at_y);

    struct deep_pixel sum = {{0}};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const int column = (int)left + i % 2, row = (int)top + i / 2;
        const float weight =
            (i % 2 ? at_x - left : 1 - (at_x - left)) * (i / 2 ? at_y - top : 1 - (at_y - top));
        if (weight == 0)
            continue;
        const bool inside = column >= 0 && column < source.width && row >= 0 && row < source.height;
        const struct deep_pixel pixel =
            inside ? deep_load(source, column, row) : deep_pixel_of(warp->background);
        deep_add(&sum, weight, has_alpha ? deep_premultiply(pixel) : pixel);
    }
    return has_alpha ? deep_unpremultiply(sum) : sum;
}
