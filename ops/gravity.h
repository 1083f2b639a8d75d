/* Where one rectangle goes in another. */
#pragma once

#include "ops/planner.h"

/* The compass words, and the same with `smart` after them. */
extern const char *const gravity_words[];
extern const char *const crop_gravity_words[];

enum {
    GRAVITY_SMART = 9
};

/* The share of the spare room, 0, 0.5 or 1, that lies before the inner rectangle. */
double gravity_across(int gravity);
double gravity_down(int gravity);

/* `values` are an operation's gravity, x and y. The result may reach outside `outer`. */
struct rect gravity_place(const struct value *values, struct shape outer, int width, int height);
/* The same, but a centred position is rounded by `to_whole` instead of floor(). */
struct rect gravity_place_rounding(const struct value *values, struct shape outer, int width,
                                   int height, double (*to_whole)(double));
/* Whether those values centre the rectangle along either axis. */
bool gravity_centers(const struct value *values);

/* The part of `rect` inside `shape`. Returns false if there is none. */
bool rect_clip(struct rect *rect, struct shape shape);

#define OFFSET_PARAM(axis, default_value, edge)                                                    \
    {                                                                                              \
        .name = (axis), .type = PARAM_INTEGER, .min = -MAX_STATED_SIDE, .max = MAX_STATED_SIDE,    \
        .fallback = (default_value),                                                               \
        .help = "Pixels inward from the edge that gravity names, or from the " edge                \
                " if gravity is not given."                                                        \
    }
