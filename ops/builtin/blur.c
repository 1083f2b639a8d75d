#include "ops/compose.h"
#include "ops/gaussian.h"
#include "ops/gravity.h"

enum {
    SIGMA,
    REGION
};

static bool plan(struct planner *planner, const struct value *values)
{
    const struct gaussian gaussian =
        gaussian_for(values[SIGMA].number, layer_shape(&planner->image));
    if (!values[REGION].given)
        return layer_gaussian(planner, &planner->image, gaussian);

    struct rect region;
    if (!compose_region(planner, values[REGION], &region) || !layer_flush(planner, &planner->image))
        return false;

    /* With this margin, and on the same grid, it comes out as from a blur of the whole image. */
    const int left = (region.left - gaussian.reach) / gaussian.spacing * gaussian.spacing;
    const int top = (region.top - gaussian.reach) / gaussian.spacing * gaussian.spacing;
    struct rect around = {left, top, region.left + region.width + gaussian.reach - left,
                          region.top + region.height + gaussian.reach - top};
    rect_clip(&around, layer_shape(&planner->image));
    struct layer patch = planner->image;
    layer_crop(&patch, around);
    if (!layer_gaussian(planner, &patch, gaussian))
        return false;
    layer_crop(&patch, (struct rect){region.left - around.left, region.top - around.top,
                                     region.width, region.height});
    return compose_patch(planner, &patch, region);
}

const struct operation blur_operation = {
    .name = "blur",
    .help = "Blurs with a true Gaussian.",
    .params =
        {
            [SIGMA] = {"sigma", PARAM_NUMBER, 0.01, 100, .required = true,
                       .help = "The standard deviation, in pixels."},
            [REGION] = REGION_PARAM,
        },
    .plan = plan,
};
