/* STEP_MAP: a right-angle turn, and stages that look at one pixel only. */
#pragma once

#include "ops/pixel/pixel.h"

/* Changes a position in the target to the one in the source that its pixel comes from. */
PORTABLE void turn_position(struct turn turn, struct image source, int *x, int *y)
{
    const int column = turn.transpose ? *y : *x;
    const int row = turn.transpose ? *x : *y;
    *x = turn.mirror_x ? source.width - 1 - column : column;
    *y = turn.mirror_y ? source.height - 1 - row : row;
}

/* The source's pixel for the target's x, y. */
PORTABLE const uint8_t *turn_locate(struct turn turn, struct image source, int x, int y)
{
    turn_position(turn, source, &x, &y);
    return image_row(source, y) + (size_t)x * (size_t)source.channels;
}

PORTABLE struct pixel stage_gray(struct pixel pixel)
{
    const int luma = pixel_luma(pixel);
    const struct pixel result = {luma, luma, luma, pixel.alpha};
    return result;
}

PORTABLE struct pixel stage_table(const uint8_t *table, struct pixel pixel)
{
    const struct pixel result = {table[pixel.red], table[pixel.green], table[pixel.blue],
                                 pixel.alpha};
    return result;
}

PORTABLE struct pixel pixel_brighten(struct pixel pixel, int change)
{
    const struct pixel result = {clamp_byte(pixel.red + change), clamp_byte(pixel.green + change),
                                 clamp_byte(pixel.blue + change), pixel.alpha};
    return result;
}

PORTABLE struct pixel stage_luma_table(const uint8_t *table, struct pixel pixel)
{
    const int luma = pixel_luma(pixel);
    return pixel_brighten(pixel, table[luma] - luma);
}

PORTABLE int matrix_sample(const int32_t *row, struct pixel pixel)
{
    return clamp_byte(
        weighted_round(row[0] * pixel.red + row[1] * pixel.green + row[2] * pixel.blue));
}

PORTABLE struct pixel stage_matrix(const int32_t matrix[3][3], struct pixel pixel)
{
    const struct pixel result = {matrix_sample(matrix[0], pixel), matrix_sample(matrix[1], pixel),
                                 matrix_sample(matrix[2], pixel), pixel.alpha};
    return result;
}

PORTABLE struct pixel stage_flatten(struct rgba background, struct pixel pixel)
{
    const int rest = 255 - pixel.alpha;
    const struct pixel result = {divide_by_255(pixel.red * pixel.alpha + background.red * rest),
                                 divide_by_255(pixel.green * pixel.alpha + background.green * rest),
                                 divide_by_255(pixel.blue * pixel.alpha + background.blue * rest),
                                 255};
    return result;
}

/* One channel of linear sRGB. `row` is that channel's row of the colour space's matrix. */
PORTABLE float srgb_light(const float *row, const float *light)
{
    return row[0] * light[0] + row[1] * light[1] + row[2] * light[2];
}

PORTABLE int srgb_sample(const struct srgb_tables *tables, int channel, const float *light)
{
    return tables->from_linear[linear_index(srgb_light(tables->space.to_srgb[channel], light))];
}

PORTABLE struct pixel stage_to_srgb(const struct srgb_tables *tables, struct pixel pixel)
{
    const float light[3] = {tables->space.to_linear[0][pixel.red],
                            tables->space.to_linear[1][pixel.green],
                            tables->space.to_linear[2][pixel.blue]};
    const struct pixel result = {srgb_sample(tables, 0, light), srgb_sample(tables, 1, light),
                                 srgb_sample(tables, 2, light), pixel.alpha};
    return result;
}

/* `kind` is the stage's own, passed apart so that a caller can make it a constant. */
PORTABLE struct pixel stage_apply(enum stage_kind kind, const struct map_stage *stage,
                                  struct pixel pixel)
{
    switch (kind) {
    case STAGE_GRAY:
        return stage_gray(pixel);
    case STAGE_TABLE:
        return stage_table(stage->table, pixel);
    case STAGE_LUMA_TABLE:
        return stage_luma_table(stage->table, pixel);
    case STAGE_MATRIX:
        return stage_matrix(stage->matrix, pixel);
    case STAGE_FLATTEN:
        return stage_flatten(stage->background, pixel);
    case STAGE_TO_SRGB:
        return stage_to_srgb(stage->to_srgb, pixel);
    default:
        return pixel;
    }
}
