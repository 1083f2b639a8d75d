#include "ops/planner.h"

static bool plan(struct planner *planner, const struct value *values)
{
    (void)values;
    return layer_levels(planner, &planner->image, true);
}

const struct operation equalize_operation = {
    .name = "equalize",
    .help = "Spreads the levels evenly, like OpenCV's equalizeHist. In a colour image it changes "
            "luma only.",
    .plan = plan,
};
