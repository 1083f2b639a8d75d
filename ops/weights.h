/* The tables of STEP_RESAMPLE and STEP_BLUR. */
#pragma once

#include "ops/planner.h"

enum filter {
    FILTER_LANCZOS3,
    FILTER_BICUBIC,
    FILTER_BILINEAR,
    FILTER_BOX,
    FILTER_NEAREST
};

/* One axis of a resampling: the inputs from `first` to `last`, with fractions, become `outputs`. */
struct span {
    double first, last;
    int inputs, outputs;
};

/* The inputs that the outputs depend on, from `*first` up to `*end`. */
void weights_reach(enum filter filter, struct span span, int *first, int *end);
/* Pillow's weights. */
bool weights_resample(struct planner *planner, enum filter filter, struct span span,
                      struct taps *taps);
/* The means of runs of `size` inputs. The last run may be shorter. */
bool weights_means(struct planner *planner, int inputs, int size, struct taps *taps);

int gaussian_radius(double sigma);
bool layer_blur(struct planner *planner, struct layer *layer, double sigma);
