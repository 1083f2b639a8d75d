#include "ops/recolor.h"

#include "ops/geometry.h"

/* For each of LINEAR_LEVELS steps of light, the sample whose light is nearest. */
static void invert_curve(const float to_linear[256], uint8_t *from_linear)
{
    for (int i = 0, sample = 0; i < LINEAR_LEVELS; i++) {
        const float light = (float)i / (LINEAR_LEVELS - 1);
        while (sample < 255 && light > (to_linear[sample] + to_linear[sample + 1]) / 2)
            sample++;
        from_linear[i] = (uint8_t)sample;
    }
}

static float light_of(const struct color_space *space, int channel, int sample)
{
    return space ? space->to_linear[channel][sample] : (float)srgb_to_linear(sample / 255.0);
}

/* sRGB's own matrix, for a NULL space, changes nothing. */
static struct transform matrix_to_srgb(const struct color_space *space)
{
    struct transform matrix = transform_scale(1, 1);
    for (int i = 0; space && i < 9; i++)
        matrix.at[i] = space->to_srgb[i / 3][i % 3];
    return matrix;
}

/* Leads through linear sRGB: the matrix of `from`, then the inverse of that of `to`. */
static void join_matrices(const struct color_space *from, const struct color_space *to,
                          float joint[3][3])
{
    struct transform back;
    const struct transform both = matrix_invert(matrix_to_srgb(to).at, back.at)
                                      ? transform_then(matrix_to_srgb(from), back)
                                      : transform_scale(1, 1);
    for (int i = 0; i < 9; i++)
        joint[i / 3][i % 3] = (float)both.at[i];
}

static bool recolor_gray(struct planner *planner, struct layer *layer,
                         const struct color_space *from, const struct color_space *to)
{
    uint8_t *table = layer_table_stage(planner, layer, STAGE_TABLE, 256);
    uint8_t from_linear[LINEAR_LEVELS];
    invert_curve(to->to_linear[1], from_linear);
    for (int i = 0; table && i < 256; i++)
        table[i] = from_linear[linear_index(light_of(from, 1, i))];
    return table != NULL;
}

bool layer_recolor(struct planner *planner, struct layer *layer, const struct color_space *from,
                   const struct color_space *to)
{
    if (!layer_convert(planner, layer, SAMPLE_8))
        return false;
    if (layer->channels < 3)
        return recolor_gray(planner, layer, from, to);
    struct srgb_tables *tables = layer_table_stage(planner, layer, STAGE_TO_SRGB, sizeof *tables);
    if (!tables)
        return false;
    for (int i = 0; i < 3 * 256; i++)
        tables->space.to_linear[i / 256][i % 256] = light_of(from, i / 256, i % 256);
    join_matrices(from, to, tables->space.to_srgb);
    invert_curve(to->to_linear[1], tables->from_linear);
    return true;
}
