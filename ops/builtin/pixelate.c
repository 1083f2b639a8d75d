#include "ops/compose.h"
#include "ops/scale.h"

enum {
    SIZE,
    REGION
};

static bool pixelate(struct planner *planner, struct layer *layer, int size)
{
    const struct shape shape = layer_shape(layer);
    const struct shape means = {divide_up(shape.width, size), divide_up(shape.height, size),
                                shape.channels};
    struct step *step = layer_step(planner, layer, STEP_RESAMPLE, means);
    return step && weights_means(planner, shape.width, size, &step->resample.across) &&
           weights_means(planner, shape.height, size, &step->resample.down) &&
           layer_repeat(planner, layer, shape.width, shape.height, size, 0, 0);
}

static bool plan(struct planner *planner, const struct value *values)
{
    const int size = values[SIZE].integer;
    if (!values[REGION].given)
        return pixelate(planner, &planner->image, size);

    struct rect region;
    if (!compose_region(planner, values[REGION], &region))
        return false;
    struct layer patch = planner->image;
    layer_crop(&patch, region);
    return pixelate(planner, &patch, size) && compose_patch(planner, &patch, region);
}

const struct operation pixelate_operation = {
    .name = "pixelate",
    .help = "Replaces square blocks by their mean colour, starting at the top left of the image or "
            "the region.",
    .params =
        {
            [SIZE] = {"size", PARAM_INTEGER, 1, 4096, .fallback = "16",
                      .help = "The width of a block, in pixels."},
            [REGION] = REGION_PARAM,
        },
    .plan = plan,
};
