#include "ops/geometry.h"

enum {
    DIRECTION
};

static const char *const directions[] = {"horizontal", "vertical", NULL};

static bool plan(struct planner *planner, const struct value *values)
{
    const bool vertical = values[DIRECTION].integer == 1;
    geometry_turn(planner, (struct turn){.mirror_x = !vertical, .mirror_y = vertical});
    return true;
}

const struct operation flip_operation = {
    .name = "flip",
    .help = "Mirrors the image.",
    .params =
        {
            [DIRECTION] = {"direction", PARAM_WORD, .words = directions, .fallback = "horizontal",
                           .help =
                               "horizontal swaps left and right; vertical swaps top and bottom."},
        },
    .plan = plan,
    .ignores_pixel_aspect = true,
};
