#include "ops/planner.h"

enum {
    THRESHOLD
};

static bool plan(struct planner *planner, const struct value *values)
{
    struct layer *image = &planner->image;
    if (!layer_settle(planner, image))
        return false;
    struct step *step = planner_step(planner, STEP_BOUNDS, &image->view, NULL);
    struct place place;
    if (!step || !program_table(&planner->program, sizeof(struct reach), &place) ||
        !program_link(&planner->program, (void *)&step->bounds.reach, place))
        return false;
    step->bounds.threshold = values[THRESHOLD].integer;

    const void *data;
    if (!planner_read(planner, place, sizeof(struct reach), &data))
        return false;
    const struct reach *reach = data;
    const struct shape shape = layer_shape(image);
    struct rect content = {0, 0, shape.width, shape.height};
    if (reach && reach->right > 0) {
        content.left = shape.width - reach->left;
        content.top = shape.height - reach->top;
        content.width = reach->right - content.left;
        content.height = reach->bottom - content.top;
    }
    layer_crop(image, content);
    planner->size_is_bound = !reach;
    return true;
}

const struct operation trim_operation = {
    .name = "trim",
    .help = "Removes a border of the top-left pixel's colour. An image that is all border stays "
            "whole. An animation is trimmed as its first frame is.",
    .params =
        {
            [THRESHOLD] = {"threshold", PARAM_INTEGER, 0, 255, .fallback = "10",
                           .help = "By how many levels a channel may differ and still be border."},
        },
    .plan = plan,
};
