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
/*
 * Enlarges each pixel to a square of `size`, and tiles the result over `width` by `height`. The
 * layer's pixel `first_column`, `first_row` lands at the top left.
 */
bool layer_repeat(struct planner *planner, struct layer *layer, int width, int height, int size,
                  int first_column, int first_row);
/* Mirrors a top left corner into all four. Its last column and row fill what lies between them. */
bool layer_unfold(struct planner *planner, struct layer *layer, int width, int height);
/* The new length of the `other` side, when one side goes from `from` to `to` pixels. */
double scaled_side(int other, int from, int to);
/*
 * The length to plan for where a trimmed image is enlarged and only its other side is `stated`.
 * There is no true bound, because trim may leave any aspect; see planner_outgrown().
 */
double open_side_bound(double stated);
