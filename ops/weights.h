/* The tables of STEP_RESAMPLE. */
#pragma once

#include "ops/planner.h"

enum filter {
    FILTER_LANCZOS3,
    FILTER_BICUBIC,
    FILTER_BILINEAR,
    FILTER_BOX,
    FILTER_NEAREST,
    /* OpenCV's. They are not widened when they shrink, and they repeat the edge pixel. */
    FILTER_INTER_LINEAR,
    FILTER_INTER_CUBIC
};

/* One axis of a resampling: of `inputs` pixels, the part from `first` to `last` is scaled. */
struct span {
    double first, last;
    int inputs, outputs;
};

/* The inputs that the outputs depend on, from `*first` up to `*end`. */
void weights_reach(enum filter filter, struct span span, int *first, int *end);
/* Pillow's weights or OpenCV's, for an image with samples of that type. */
bool weights_resample(struct planner *planner, enum filter filter, struct span span,
                      enum sample_type sample, struct taps *taps);
/* The means of runs of `size` inputs. The last run may be shorter. */
bool weights_means(struct planner *planner, int inputs, int size, struct taps *taps);

/* Adds both tables, zeroed, for at least `count` taps, and returns them to be filled. */
bool weights_allocate(struct planner *planner, int outputs, int count, double spacing,
                      struct taps *taps, int32_t **starts, int16_t **weights);
/* Scales `exact` so that `total` becomes WEIGHT_ONE. */
void weights_quantize(const double *exact, int count, double total, int16_t *weights);
