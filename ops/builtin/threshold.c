#include "ops/tone.h"

enum {
    LEVEL
};

static bool plan(struct planner *planner, const struct value *values)
{
    if (!values[LEVEL].given)
        return layer_levels(planner, &planner->image, (struct levels){LEVELS_OTSU});
    return layer_threshold(planner, &planner->image, values[LEVEL].number);
}

const struct operation threshold_operation = {
    .name = "threshold",
    .help = "Makes the image gray, then black and white.",
    .params =
        {
            [LEVEL] = {"level", PARAM_NUMBER, 0, 255,
                       .help =
                           "What lies above it becomes white. Without it, Otsu's method finds the "
                           "level that best parts dark from light."},
        },
    .wants_lossless = true,
    .ignores_color = true,
    .depth_use = DEPTH_RESCALED,
    .plan = plan,
};
