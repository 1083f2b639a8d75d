#include "ops/tone.h"

enum {
    LOW,
    HIGH
};

static bool plan(struct planner *planner, const struct value *values)
{
    const double low = values[LOW].number, high = values[HIGH].number;
    if (low >= high)
        return planner_refuse(planner, "low must be less than high, but they are %g and %g", low,
                              high);
    return layer_levels(planner, &planner->image,
                        (struct levels){LEVELS_STRETCH, .below = low, .above = 100 - high});
}

const struct operation normalize_operation = {
    .name = "normalize",
    .help =
        "Stretches the levels between two percentiles to the full range, which brings floats of "
        "any range to 0 to 1. All colour channels are counted together and stretched alike. "
        "Wholly transparent pixels do not count, and an image of one level stays as it is.",
    .params =
        {
            [LOW] = {"low", PARAM_NUMBER, 0, 100, .fallback = "0",
                     .help = "The percentile that becomes black. 0 is the darkest sample."},
            [HIGH] = {"high", PARAM_NUMBER, 0, 100, .fallback = "100",
                      .help = "The percentile that becomes white. 100 is the lightest sample."},
        },
    .depth_use = DEPTH_RESCALED,
    .plan = plan,
};
