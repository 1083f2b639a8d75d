/* Gaussian blurs: in one step or, where that is much less work, by way of a coarser grid. */
#pragma once

#include "ops/planner.h"

/* Always in one step. */
bool layer_blur(struct planner *planner, struct layer *layer, double sigma);

/* How a blur is done on one image. */
struct gaussian {
    double sigma;
    int spacing; /* Of the grid, which starts at the top left pixel. 1 if there is none. */
    int reach;   /* A result depends on pixels up to this far away. */
};

struct gaussian gaussian_for(double sigma, struct shape shape);
bool layer_gaussian(struct planner *planner, struct layer *layer, struct gaussian gaussian);
