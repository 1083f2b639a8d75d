#include "ops/compose.h"

enum {
    RADIUS
};

static bool plan(struct planner *planner, const struct value *values)
{
    /* Alpha grows too, and would bring out whatever colour lies hidden beside the visible. */
    return compose_clear_hidden(planner) &&
           planner_square(planner, STEP_DILATE, values[RADIUS].integer);
}

const struct operation dilate_operation = {
    .name = "dilate",
    .help = "Lets light areas grow: each channel takes its greatest value in a square. Wholly "
            "transparent pixels count as black.",
    .params =
        {
            [RADIUS] = {"radius", PARAM_INTEGER, 1, MAX_MORPH_RADIUS, .fallback = "1",
                        .help = "The square is 2 * radius + 1 pixels wide."},
        },
    .plan = plan,
};
