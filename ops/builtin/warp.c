#include <math.h>
#include <string.h>

#include "ops/background.h"

enum {
    MATRIX,
    WIDTH,
    HEIGHT
};

static double cofactor(const double *matrix, int row, int column)
{
    const int row1 = (row + 1) % 3 * 3, row2 = (row + 2) % 3 * 3;
    const int column1 = (column + 1) % 3, column2 = (column + 2) % 3;
    return matrix[row1 + column1] * matrix[row2 + column2] -
           matrix[row1 + column2] * matrix[row2 + column1];
}

/* Fails where the inverse is missing, or too large to be more than rounding error. */
static bool invert(const double *matrix, double *inverse)
{
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += matrix[column] * cofactor(matrix, 0, column);
    if (determinant == 0)
        return false;
    for (int i = 0; i < 9; i++) {
        inverse[i] = cofactor(matrix, i % 3, i / 3) / determinant;
        if (fabs(inverse[i]) > 1e14)
            return false;
    }
    return true;
}

static bool plan(struct planner *planner, const struct value *values)
{
    const int count = values[MATRIX].list.count;
    if (count != 6 && count != 9)
        return planner_refuse(planner, "matrix needs 6 or 9 numbers, not %d", count);
    double matrix[9] = {[8] = 1}, to_source[9];
    memcpy(matrix, values[MATRIX].list.items, (size_t)count * sizeof *matrix);
    if (!invert(matrix, to_source))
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
                                "position in the result."},
            [WIDTH] = {"width", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                       .help = "The result's width. Without it, the image's."},
            [HEIGHT] = {"height", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                        .help = "The result's height. Without it, the image's."},
        },
    .plan = plan,
};
