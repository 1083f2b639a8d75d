#include "ops/geometry.h"

enum {
    THRESHOLD,
    COLOR,
    SYMMETRIC
};

enum {
    HORIZONTAL = 1,
    VERTICAL = 2
};

static const char *const symmetries[] = {
    "none", [HORIZONTAL] = "horizontal", [VERTICAL] = "vertical", [HORIZONTAL | VERTICAL] = "both",
    NULL};

/* Widens `all` by the content of every frame, once there is a picture. */
static bool read_extent(struct planner *planner, struct place place, struct extent *all)
{
    for (int frame = planner_frame_count(planner) - 1; frame >= 0; frame--) {
        const void *data;
        planner_take_frame(planner, frame);
        if (!planner_read(planner, place, sizeof *all, &data))
            return false;
        const struct extent *own = data;
        if (own)
            *all =
                (struct extent){max_int(all->left, own->left), max_int(all->top, own->top),
                                max_int(all->right, own->right), max_int(all->bottom, own->bottom)};
    }
    return true;
}

static bool plan(struct planner *planner, const struct value *values)
{
    struct layer *image = &planner->image;
    if (!layer_flush(planner, image))
        return false;
    struct step *step = planner_step(planner, STEP_BOUNDS, &image->view, NULL);
    struct place place;
    if (!step || !steps_table(&planner->steps, sizeof(struct extent), &place) ||
        !steps_link(&planner->steps, (void *)&step->bounds.extent, place))
        return false;
    step->bounds.threshold = values[THRESHOLD].integer;
    step->bounds.has_color = values[COLOR].given;
    step->bounds.color = values[COLOR].color;

    struct extent extent = {0};
    if (!read_extent(planner, place, &extent))
        return false;
    const struct shape shape = layer_shape(image);
    if (values[SYMMETRIC].integer & HORIZONTAL)
        extent.left = extent.right = max_int(extent.left, extent.right);
    if (values[SYMMETRIC].integer & VERTICAL)
        extent.top = extent.bottom = max_int(extent.top, extent.bottom);
    struct rect content = {0, 0, shape.width, shape.height};
    if (extent.right > 0) {
        content.left = shape.width - extent.left;
        content.top = shape.height - extent.top;
        content.width = extent.right - content.left;
        content.height = extent.bottom - content.top;
    }
    geometry_crop(planner, content);
    planner->size_is_bound = !planner->context;
    return true;
}

const struct operation trim_operation = {
    .name = "trim",
    .help = "Removes a border of one colour. An image that is all border stays whole. Frames, and "
            "pages of one size, all get the same cut, which keeps the content of each.",
    .params =
        {
            [THRESHOLD] = {"threshold", PARAM_INTEGER, 0, 255, .fallback = "10",
                           .help = "By how many levels a channel may differ and still be border."},
            [COLOR] = {"color", PARAM_COLOR,
                       .help = "The border's colour; 00000000 is any that is wholly transparent. "
                               "Without it, the top-left pixel's."},
            [SYMMETRIC] = {"symmetric", PARAM_WORD, .words = symmetries, .fallback = "none",
                           .help = "In these directions, cuts the narrower of two opposite borders "
                                   "from both sides, so that the centre stays where it is."},
        },
    .plan = plan,
};
