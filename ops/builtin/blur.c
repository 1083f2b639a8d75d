#include "ops/compose.h"
#include "ops/gravity.h"
#include "ops/weights.h"

enum {
    SIGMA,
    REGION
};

static bool plan(struct planner *planner, const struct value *values)
{
    const double sigma = values[SIGMA].number;
    if (!values[REGION].given)
        return layer_blur(planner, &planner->image, sigma);

    struct rect region;
    if (!compose_region(planner, values[REGION], &region) ||
        !layer_settle(planner, &planner->image))
        return false;

    /* With this margin, the region comes out as it would from a blur of the whole image. */
    const int margin = gaussian_radius(sigma);
    struct rect around = {region.left - margin, region.top - margin, region.width + 2 * margin,
                          region.height + 2 * margin};
    rect_clip(&around, layer_shape(&planner->image));
    struct layer patch = planner->image;
    layer_crop(&patch, around);
    if (!layer_blur(planner, &patch, sigma))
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
