#include <math.h>

#include "ops/compose.h"
#include "ops/gravity.h"
#include "ops/scale.h"

enum {
    OPACITY,
    GRAVITY,
    X,
    Y,
    SCALE,
    TILE,
    MODE
};

enum {
    MODE_MASK = BLEND_SCREEN + 1
};

static const char *const modes[] = {[BLEND_OVER] = "over",
                                    [BLEND_MULTIPLY] = "multiply",
                                    [BLEND_SCREEN] = "screen",
                                    [MODE_MASK] = "mask",
                                    NULL};

static bool scale_overlay(struct planner *planner, struct layer *overlay, double share)
{
    const struct shape shape = layer_shape(overlay);
    const double width = fmax(round(share * layer_shape(&planner->image).width), 1);
    if (!planner_check_size(planner, width, 1))
        return false;
    const double height = scaled_side(shape.height, shape.width, (int)width);
    return planner_check_size(planner, width, height) &&
           compose_scale_overlay(planner, overlay, (int)width, (int)height);
}

/* The index, in a tile that starts at `start`, of the image's first pixel. */
static int tile_phase(int start, int size)
{
    return (size - start % size) % size;
}

static bool plan(struct planner *planner, const struct value *values)
{
    struct layer overlay;
    if (!compose_take_overlay(planner, &overlay) ||
        (values[SCALE].given && !scale_overlay(planner, &overlay, values[SCALE].number)))
        return false;

    const struct shape shape = layer_shape(&planner->image), size = layer_shape(&overlay);
    struct rect placed = gravity_place(&values[GRAVITY], shape, size.width, size.height);
    if (values[TILE].boolean) {
        const bool anchored = values[GRAVITY].given || values[X].given || values[Y].given;
        if (!layer_repeat(planner, &overlay, shape.width, shape.height, 1,
                          anchored ? tile_phase(placed.left, size.width) : 0,
                          anchored ? tile_phase(placed.top, size.height) : 0))
            return false;
        placed = (struct rect){0, 0, shape.width, shape.height};
    }

    const struct value opacity = values[OPACITY];
    if (values[MODE].integer == MODE_MASK)
        return compose_mask_at(planner, overlay, placed, opacity.given ? opacity.number : 1);
    return compose_blend_at(planner, overlay, placed, values[MODE].integer, opacity.number);
}

const struct operation blend_operation = {
    .name = "blend",
    .help = "Lays a second image, the multipart part named overlay, on the image. The overlay's "
            "own alpha counts, so this is also the watermark. The result has the image's depth.",
    .params =
        {
            [OPACITY] =
                {"opacity", PARAM_NUMBER, 0, 1, .fallback = "0.5",
                 .help =
                     "0 hides the overlay, and 1 shows it in full. For a mask the default is 1."},
            [GRAVITY] = {"gravity", PARAM_WORD, .words = gravity_words, .fallback = "center",
                         .help = "Where the overlay goes. What leaves the image is cut off."},
            [X] = OFFSET_PARAM("x", "0", "left"),
            [Y] = OFFSET_PARAM("y", "0", "top"),
            [SCALE] = {"scale", PARAM_NUMBER, 0.001, 10,
                       .help = "The overlay's width, as a share of the image's. Without it, the "
                               "overlay keeps its size."},
            [TILE] = {"tile", PARAM_BOOLEAN, .fallback = "false",
                      .help = "Repeats the overlay over the whole image, from the top left or from "
                              "the place given."},
            [MODE] = {"mode", PARAM_WORD, .words = modes, .fallback = "over",
                      .help = "over covers, multiply darkens and screen lightens. mask multiplies "
                              "the image's alpha by the overlay's alpha, or by its gray if it has "
                              "none, and clears what lies around the overlay."},
        },
    .needs_overlay = true,
    .plan = plan,
};
