#include "ops/compose.h"

static bool plan(struct planner *planner, const struct value *values)
{
    (void)values;
    return compose_gray_filter(planner, STEP_SOBEL) != NULL;
}

const struct operation sobel_operation = {
    .name = "sobel",
    .help = "Makes the image gray, and shows the length of its 3x3 gradient, up to white. "
            "Transparency counts as black, and alpha is kept.",
    .wants_lossless = true,
    .ignores_color = true,
    .depth_use = DEPTH_AMPLIFIED,
    .plan = plan,
};
