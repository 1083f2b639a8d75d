/* Brings a layer, or a part of it, to another size. */
#pragma once

#include "ops/weights.h"

/* A rectangle whose edges may lie inside pixels. */
struct window {
    double left, top, width, height;
};

struct window window_of(struct shape shape);
/* Whether the filter gives the same picture from a reduced or a turned copy. */
bool filter_is_smooth(enum filter filter);
bool layer_scale(struct planner *planner, struct layer *layer, struct window window, int width,
                 int height, enum filter filter);
/* Makes the layer `width` by `height`. Output i is input i / size, and starts again at the end. */
bool layer_repeat(struct planner *planner, struct layer *layer, int width, int height, int size,
                  int first_column, int first_row);
/* A side of `other` pixels, when one of `from` pixels becomes `to`. */
double scaled_side(int other, int from, int to);
