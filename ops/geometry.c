#include "ops/geometry.h"

#include <math.h>

void geometry_note(struct planner *planner, struct transform move)
{
    planner->transform = transform_then(planner->transform, move);
}

void geometry_turn(struct planner *planner, struct turn turn)
{
    const struct shape shape = layer_shape(&planner->image);
    geometry_note(planner, transform_scale(turn.mirror_x ? -1 : 1, turn.mirror_y ? -1 : 1));
    geometry_note(planner, transform_shift(turn.mirror_x ? shape.width : 0,
                                           turn.mirror_y ? shape.height : 0));
    if (turn.transpose)
        geometry_note(planner, (struct transform){{0, 1, 0, 1, 0, 0, 0, 0, 1}});
    layer_turn(&planner->image, turn);
}

void geometry_turn_clockwise(struct planner *planner, int quarters)
{
    for (int i = 0; i < quarters; i++)
        geometry_turn(planner, (struct turn){.transpose = true, .mirror_y = true});
}

void geometry_crop(struct planner *planner, struct rect rect)
{
    geometry_note(planner, transform_shift(-rect.left, -rect.top));
    layer_crop(&planner->image, rect);
}

bool geometry_scale(struct planner *planner, struct window window, int width, int height,
                    enum filter filter)
{
    geometry_note(planner, transform_shift(-window.left, -window.top));
    geometry_note(planner, transform_scale(width / window.width, height / window.height));
    return layer_scale(planner, &planner->image, window, width, height, filter);
}

static double cofactor(const double *matrix, int row, int column)
{
    const int row1 = (row + 1) % 3 * 3, row2 = (row + 2) % 3 * 3;
    const int column1 = (column + 1) % 3, column2 = (column + 2) % 3;
    return matrix[row1 + column1] * matrix[row2 + column2] -
           matrix[row1 + column2] * matrix[row2 + column1];
}

bool matrix_invert(const double *matrix, double *inverse)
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

void geometry_note_warp(struct planner *planner, const double *to_source)
{
    struct transform forward = {0};
    matrix_invert(to_source, forward.at);
    geometry_note(planner, transform_shift(-0.5, -0.5));
    geometry_note(planner, forward);
    geometry_note(planner, transform_shift(0.5, 0.5));
}
