#include "ops/background.h"

static bool plan(struct planner *planner, const struct value *values)
{
    (void)values;
    return background_flatten(planner);
}

const struct operation flatten_operation = {
    .name = "flatten",
    .help = "Lays the image on the background, which is white unless given, and drops alpha.",
    .plan = plan,
};
