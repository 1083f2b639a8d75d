#include "ops/planner.h"

enum {
    RADIUS
};

static bool plan(struct planner *planner, const struct value *values)
{
    return planner_square(planner, STEP_ERODE, values[RADIUS].integer);
}

const struct operation erode_operation = {
    .name = "erode",
    .help = "Lets dark areas grow: each channel takes its least value in a square.",
    .params =
        {
            [RADIUS] = {"radius", PARAM_INTEGER, 1, MAX_MORPH_RADIUS, .fallback = "1",
                        .help = "The square is 2 * radius + 1 pixels wide."},
        },
    .plan = plan,
};
