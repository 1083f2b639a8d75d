#include "ops/tone.h"

static bool plan(struct planner *planner, const struct value *values)
{
    (void)values;
    return layer_tone(planner, &planner->image, 1, -1, 1);
}

const struct operation invert_operation = {
    .name = "invert",
    .help = "Makes a negative. Alpha stays as it is.",
    .plan = plan,
    .ignores_pixel_aspect = true,
};
