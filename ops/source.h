/* Where a chain starts: what the decoder may skip, and its pixels as an upright sRGB layer. */
#pragma once

#include "ops/planner.h"

/* The detail and the colour that a chain's first operations discard, and so need not be decoded. */
struct surplus {
    double shrinkage; /* How many times smaller they make the image; 1 if they do not. */
    bool color;
};

struct surplus chain_surplus(struct chain chain, struct shape shape);
/* Whether a copy at `scale` is at least twice the size of a result `shrinkage` times smaller. */
bool scale_suffices(double scale, double shrinkage);
struct reduction source_reduction(const struct plan_input *input);
bool source_layer(struct planner *planner, const struct source *source, struct reduction reduction,
                  enum area area, struct layer *layer);
