#include <math.h>

#include "ops/geometry.h"
#include "ops/gravity.h"
#include "ops/smart.h"

enum {
    WIDTH,
    HEIGHT,
    GRAVITY,
    X,
    Y,
    ROUNDING,
    FOCUS
};

static const char *const roundings[] = {"down", "even", NULL};

static bool plan(struct planner *planner, const struct value *values)
{
    const struct shape shape = layer_shape(&planner->image);
    const bool smart = values[GRAVITY].integer == GRAVITY_SMART;
    if (smart && (values[X].given || values[Y].given))
        return planner_refuse(planner, "gravity=smart chooses the place itself; leave out x and y");
    const struct value focus = values[FOCUS];
    if (focus.given && (values[GRAVITY].given || values[X].given || values[Y].given))
        return planner_refuse(planner, "focus gives the place; leave out gravity, x and y");
    if (values[ROUNDING].given && (smart || focus.given || !gravity_centers(&values[GRAVITY])))
        warnings_add(planner->warnings, "crop: rounding has no effect unless the crop is centred");

    struct rect rect = {0, 0, values[WIDTH].integer, values[HEIGHT].integer};
    if (rect.width > shape.width || rect.height > shape.height)
        return planner_refuse(planner,
                              "a width of %d and a height of %d do not fit in the image of %dx%d; "
                              "resize with fit=cover gives that size from any image",
                              rect.width, rect.height, shape.width, shape.height);
    if (!smart && !focus.given)
        rect = gravity_place_rounding(&values[GRAVITY], shape, rect.width, rect.height,
                                      values[ROUNDING].integer ? rint : floor);
    if (rect.left < 0 || rect.top < 0 || rect.left + rect.width > shape.width ||
        rect.top + rect.height > shape.height)
        return planner_refuse(planner,
                              "a width of %d and a height of %d at x=%d, y=%d leave the image of "
                              "%dx%d",
                              rect.width, rect.height, rect.left, rect.top, shape.width,
                              shape.height);
    if (smart || focus.given) {
        struct window window = {0, 0, rect.width, rect.height};
        if (!(smart ? smart_place(planner, &window) : focus_place(planner, focus, &window)))
            return false;
        rect.left = (int)lround(window.left);
        rect.top = (int)lround(window.top);
    }
    geometry_crop(planner, rect);
    planner->size_is_bound = false;
    return true;
}

const struct operation crop_operation = {
    .name = "crop",
    .help = "Cuts out a rectangle, which must lie inside the image.",
    .params =
        {
            [WIDTH] = {"width", PARAM_INTEGER, 1, MAX_STATED_SIDE, .required = true,
                       .help = "The width to keep, in pixels."},
            [HEIGHT] = {"height", PARAM_INTEGER, 1, MAX_STATED_SIDE, .required = true,
                        .help = "The height to keep, in pixels."},
            [GRAVITY] = {"gravity", PARAM_WORD, .words = crop_gravity_words, .fallback = "center",
                         .help =
                             "The part to keep. smart keeps faces, or else looks for the subject."},
            [X] = OFFSET_PARAM("x", "0", "left"),
            [Y] = OFFSET_PARAM("y", "0", "top"),
            [ROUNDING] = {"rounding", PARAM_WORD, .words = roundings, .fallback = "down",
                          .help = "Where a centred crop goes when it would start at half a pixel. "
                                  "even takes the even neighbour, as torchvision does."},
            [FOCUS] = FOCUS_PARAM,
        },
    .plan = plan,
};
