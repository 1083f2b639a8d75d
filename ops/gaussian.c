/*
 * Two Gaussians in a row make one, whose variance is the sum of theirs. So a wide blur is a
 * resampling to a coarse grid with one, and back with the other, and its cost does not grow with
 * sigma. The detail that the grid loses is far below one level; rounding it to bytes costs more.
 */
#include "ops/gaussian.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "ops/pixel/pixel.h"
#include "ops/weights.h"

enum {
    GRID_TAPS = 6,                  /* The points that a pixel is made from. */
    GRID_MARGIN = GRID_TAPS / 2 - 1 /* The points before the first pixel. */
};

static const double least_sigma_for_grid = 12;
static const double spacings_per_sigma = 0.6;
static const double enlarging_sigma = 0.8; /* In spacings. */

/* The tails beyond this radius weigh a fifth of a level, or 4 of 65,535 in a deep image. */
static int radius_of(double sigma, enum sample_type sample)
{
    return max_int((int)ceil(sample == SAMPLE_8 ? 3.4 * sigma - 0.5 : 4 * sigma), 1);
}

static double bell(double distance, double sigma)
{
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

/* Writes 2 * radius + 1 weights. */
static void make_kernel(double sigma, int radius, int16_t *weights)
{
    assert(radius <= MAX_BLUR_RADIUS);
    double tail[MAX_BLUR_RADIUS] = {0};
    double total = 1;
    for (int i = 0; i < radius; i++) {
        tail[i] = bell(radius - i, sigma);
        total += 2 * tail[i];
    }
    weights_quantize(tail, radius, total, weights);

    int center = WEIGHT_ONE;
    for (int i = 0; i < radius; i++) {
        weights[2 * radius - i] = weights[i];
        center -= 2 * weights[i];
    }
    weights[radius] = (int16_t)center;
}

bool layer_blur(struct planner *planner, struct layer *layer, double sigma)
{
    struct step *step = layer_step(planner, layer, STEP_BLUR, layer_shape(layer));
    if (!step)
        return false;
    step->blur.radius = radius_of(sigma, step->source.sample);
    int16_t *weights =
        planner_table(planner, (void *)&step->blur.weights,
                      align_up(2 * (size_t)step->blur.radius + 1, TAP_MULTIPLE) * sizeof *weights);
    if (weights)
        make_kernel(sigma, step->blur.radius, weights);
    return weights != NULL;
}

static double shrinking_sigma(struct gaussian gaussian)
{
    return sqrt(pow(gaussian.sigma, 2) - pow(enlarging_sigma * gaussian.spacing, 2));
}

struct gaussian gaussian_for(double sigma, struct shape shape)
{
    /*
     * With alpha, the grid's bytes would lose the colour of what is barely visible. A thin image's
     * grid, with its margin, would be the larger of the two. A deep image would show its errors.
     */
    if (sigma < least_sigma_for_grid || shape.sample != SAMPLE_8 ||
        channels_have_alpha(shape.channels) || min_int(shape.width, shape.height) < 2 * GRID_TAPS)
        return (struct gaussian){sigma, 1, radius_of(sigma, shape.sample)};
    struct gaussian gaussian = {sigma, (int)(sigma * spacings_per_sigma), 0};
    gaussian.reach =
        radius_of(shrinking_sigma(gaussian), SAMPLE_8) + GRID_TAPS / 2 * gaussian.spacing;
    return gaussian;
}

static int count_points(int pixels, int spacing)
{
    return (pixels - 1) / spacing + GRID_TAPS;
}

static bool weights_to_grid(struct planner *planner, struct gaussian gaussian, int pixels,
                            struct taps *taps)
{
    const int radius = radius_of(shrinking_sigma(gaussian), SAMPLE_8);
    const int points = count_points(pixels, gaussian.spacing);
    const int count = min_int(2 * radius + 1, pixels);
    int32_t *starts;
    int16_t *weights, kernel[2 * MAX_BLUR_RADIUS + 1];
    if (!weights_allocate(planner, points, count, gaussian.spacing, taps, &starts, &weights))
        return false;
    make_kernel(shrinking_sigma(gaussian), radius, kernel);

    /* No point lies further outside than the radius, so what it reflects stays among its taps. */
    for (int i = 0; i < points; i++, weights += taps->count) {
        const int first = (i - GRID_MARGIN) * gaussian.spacing - radius;
        starts[i] = clamp_int(first, 0, pixels - count);
        if (first >= 0 && first + 2 * radius < pixels) {
            memcpy(weights, kernel, (size_t)count * sizeof *weights);
            continue;
        }
        for (int k = 0; k <= 2 * radius; k++)
            weights[reflect(first + k, pixels) - starts[i]] += kernel[k];
    }
    return true;
}

static bool weights_from_grid(struct planner *planner, int spacing, int pixels, struct taps *taps)
{
    int32_t *starts;
    int16_t *weights;
    if (!weights_allocate(planner, pixels, GRID_TAPS, 1.0 / spacing, taps, &starts, &weights))
        return false;
    for (int i = 0; i < pixels; i++, weights += taps->count) {
        starts[i] = i / spacing;
        if (i >= spacing) {
            memcpy(weights, weights - spacing * taps->count, GRID_TAPS * sizeof *weights);
            continue;
        }
        double exact[GRID_TAPS], total = 0;
        for (int k = 0; k < GRID_TAPS; k++) {
            exact[k] = bell(k - GRID_MARGIN - (double)i / spacing, enlarging_sigma);
            total += exact[k];
        }
        weights_quantize(exact, GRID_TAPS, total, weights);
    }
    return true;
}

/* With alpha a step keeps 16 bits between its passes, so adding alpha saves a level of error. */
static bool shrink_to_grid(struct planner *planner, struct layer *layer, struct gaussian gaussian)
{
    const struct shape shape = layer_shape(layer);
    const struct shape grid = {count_points(shape.width, gaussian.spacing),
                               count_points(shape.height, gaussian.spacing), shape.channels + 1};
    if (!layer_copy(planner, layer, grid.channels))
        return false;
    struct step *step = layer_step(planner, layer, STEP_RESAMPLE, grid);
    return step && weights_to_grid(planner, gaussian, shape.width, &step->resample.across) &&
           weights_to_grid(planner, gaussian, shape.height, &step->resample.down) &&
           layer_copy(planner, layer, shape.channels);
}

bool layer_gaussian(struct planner *planner, struct layer *layer, struct gaussian gaussian)
{
    if (gaussian.spacing == 1)
        return layer_blur(planner, layer, gaussian.sigma);

    const struct shape shape = layer_shape(layer);
    if (!shrink_to_grid(planner, layer, gaussian))
        return false;
    struct step *step = layer_step(planner, layer, STEP_RESAMPLE, shape);
    return step &&
           weights_from_grid(planner, gaussian.spacing, shape.width, &step->resample.across) &&
           weights_from_grid(planner, gaussian.spacing, shape.height, &step->resample.down);
}
