#include <string.h>

#include "ops/background.h"
#include "ops/geometry.h"

enum {
    MATRIX,
    WIDTH,
    HEIGHT
};

static bool plan(struct planner *planner, const struct value *values)
{
    const int count = values[MATRIX].list.count;
    if (count != 6 && count != 9)
        return planner_refuse(planner, "matrix needs 6 or 9 numbers, not %d", count);
    double matrix[9] = {[8] = 1}, to_source[9];
    memcpy(matrix, values[MATRIX].list.items, (size_t)count * sizeof *matrix);
    if (!matrix_invert(matrix, to_source))
        return planner_refuse(planner, "matrix has no inverse: it flattens the image to a line");

    const struct shape shape = layer_shape(&planner->image);
    planner->size_is_bound &= !values[WIDTH].given || !values[HEIGHT].given;
    return background_warp(planner, values[WIDTH].given ? values[WIDTH].integer : shape.width,
                           values[HEIGHT].given ? values[HEIGHT].integer : shape.height, to_source);
}

const struct operation warp_operation = {
    .name = "warp",
    .help = "Applies an affine or a perspective transform, like OpenCV's warpAffine and "
            "warpPerspective: bilinear, on the background.",
    .params =
        {
            [MATRIX] = {"matrix", PARAM_NUMBERS, -1e9, 1e9, .max_count = 9, .required = true,
                        .help = "6 or 9 numbers, by rows, that take a position in the image to its "
                                "position in the result. As in OpenCV, 0,0 is the centre of the "
                                "top-left pixel."},
            [WIDTH] = {"width", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                       .help = "The result's width. Without it, the image's."},
            [HEIGHT] = {"height", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                        .help = "The result's height. Without it, the image's."},
        },
    .plan = plan,
};
