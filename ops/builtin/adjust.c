#include <math.h>

#include "ops/tone.h"

enum {
    BRIGHTNESS,
    CONTRAST,
    SATURATION,
    GAMMA,
    HUE
};

/* CSS's saturate() and hue-rotate() both keep luma, and scale and turn what is left. */
static bool add_chroma(struct planner *planner, double scale, double turn)
{
    static const double luma[3] = {0.213, 0.715, 0.072};
    static const double quarter_turn[3][3] = {
        {-0.213, -0.715, 0.928}, {0.143, 0.140, -0.283}, {-0.787, 0.715, 0.072}};

    struct map_stage *stage = layer_stage(planner, &planner->image, STAGE_MATRIX);
    if (!stage)
        return false;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const double entry = luma[column] + scale * ((row == column) - luma[column]) +
                                 turn * quarter_turn[row][column];
            stage->matrix[row][column] = (int32_t)lround(entry * WEIGHT_ONE);
        }
    }
    return true;
}

static bool plan(struct planner *planner, const struct value *values)
{
    const bool colored = planner->image.channels >= 3;
    const double gamma = values[GAMMA].number, hue = values[HUE].number * M_PI / 180;
    const bool saturates = colored && values[SATURATION].number != 1;

    if (!layer_tone(planner, &planner->image, values[BRIGHTNESS].number, values[CONTRAST].number,
                    saturates ? 1 : gamma))
        return false;
    if (saturates && !(add_chroma(planner, values[SATURATION].number, 0) &&
                       layer_tone(planner, &planner->image, 1, 1, gamma)))
        return false;
    return !colored || hue == 0 || add_chroma(planner, cos(hue), sin(hue));
}

const struct operation adjust_operation = {
    .name = "adjust",
    .help = "Changes tone and colour as CSS's filter functions do, in the order of the parameters. "
            "Floats are not clipped.",
    .params =
        {
            [BRIGHTNESS] = {"brightness", PARAM_NUMBER, 0, 100, .fallback = "1",
                            .help = "Multiplies every level: 0 is black."},
            [CONTRAST] = {"contrast", PARAM_NUMBER, 0, 100, .fallback = "1",
                          .help = "Multiplies the distance from middle gray."},
            [SATURATION] = {"saturation", PARAM_NUMBER, 0, 100, .fallback = "1",
                            .help = "Multiplies the colourfulness: 0 is gray."},
            [GAMMA] = {"gamma", PARAM_NUMBER, 0.01, 100, .fallback = "1",
                       .help = "Above 1 lightens the middle tones, below 1 darkens them."},
            [HUE] = {"hue", PARAM_NUMBER, -3600, 3600, .fallback = "0",
                     .help = "Degrees round the colour wheel, from red towards green."},
        },
    .depth_use = DEPTH_AMPLIFIED,
    .plan = plan,
};
