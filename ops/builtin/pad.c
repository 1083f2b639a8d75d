#include "ops/background.h"

enum {
    TOP,
    RIGHT,
    BOTTOM,
    LEFT
};

static bool plan(struct planner *planner, const struct value *values)
{
    const struct shape shape = layer_shape(&planner->image);
    const int left = values[LEFT].integer, top = values[TOP].integer;
    return background_extend(planner, left + shape.width + values[RIGHT].integer,
                             top + shape.height + values[BOTTOM].integer, left, top);
}

const struct operation pad_operation = {
    .name = "pad",
    .help = "Adds a border, filled with the background.",
    .params =
        {
            [TOP] = {"top", PARAM_INTEGER, 0, MAX_STATED_SIDE, .fallback = "0",
                     .help = "Pixels to add above."},
            [RIGHT] = {"right", PARAM_INTEGER, 0, MAX_STATED_SIDE, .fallback = "0",
                       .help = "Pixels to add on the right."},
            [BOTTOM] = {"bottom", PARAM_INTEGER, 0, MAX_STATED_SIDE, .fallback = "0",
                        .help = "Pixels to add below."},
            [LEFT] = {"left", PARAM_INTEGER, 0, MAX_STATED_SIDE, .fallback = "0",
                      .help = "Pixels to add on the left."},
        },
    .plan = plan,
};
