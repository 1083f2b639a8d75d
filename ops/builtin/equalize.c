#include "ops/tone.h"

static bool plan(struct planner *planner, const struct value *values)
{
    (void)values;
    return layer_levels(planner, &planner->image, (struct levels){LEVELS_EQUALIZE});
}

const struct operation equalize_operation = {
    .name = "equalize",
    .help = "Spreads the levels evenly, like OpenCV's equalizeHist. In a colour image it changes "
            "luma only.",
    .depth_use = DEPTH_RESCALED,
    .plan = plan,
};
