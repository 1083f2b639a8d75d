#include "ops/planner.h"

enum {
    RADIUS
};

static bool plan(struct planner *planner, const struct value *values)
{
    return planner_square(planner, STEP_MEDIAN, values[RADIUS].integer);
}

const struct operation median_operation = {
    .name = "median",
    .help =
        "Removes specks: each channel takes its median over a square, like OpenCV's medianBlur. "
        "Above 8 bits, the time grows with the square of the radius.",
    .params =
        {
            [RADIUS] = {"radius", PARAM_INTEGER, 1, MAX_MEDIAN_RADIUS, .fallback = "1",
                        .help = "The square is 2 * radius + 1 pixels wide."},
        },
    .plan = plan,
};
