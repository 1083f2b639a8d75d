#include "ops/compose.h"
#include "ops/gaussian.h"

enum {
    SIGMA,
    AMOUNT
};

static bool plan(struct planner *planner, const struct value *values)
{
    if (!layer_flush(planner, &planner->image))
        return false;
    struct layer blurred = planner->image;
    return layer_blur(planner, &blurred, values[SIGMA].number) &&
           compose_blend(planner, blurred, 0, 0, BLEND_AWAY, values[AMOUNT].number);
}

const struct operation sharpen_operation = {
    .name = "sharpen",
    .help = "Applies an unsharp mask: image + amount * (image - blur). Alpha stays as it is.",
    .params =
        {
            [SIGMA] = {"sigma", PARAM_NUMBER, 0.01, 100, .fallback = "1",
                       .help = "The blur's standard deviation, in pixels: the size of the detail "
                               "that gains."},
            [AMOUNT] = {"amount", PARAM_NUMBER, 0, 100, .fallback = "1",
                        .help = "How much of that detail is added."},
        },
    .depth_use = DEPTH_AMPLIFIED,
    .plan = plan,
};
