#include <math.h>

#include "ops/background.h"
#include "ops/geometry.h"

enum {
    ANGLE
};

static bool plan(struct planner *planner, const struct value *values)
{
    const double degrees = fmod(fmod(values[ANGLE].number, 360) + 360, 360);
    if (fmod(degrees, 90) == 0) {
        geometry_turn_clockwise(planner, (int)degrees / 90);
        return true;
    }

    const struct shape shape = layer_shape(&planner->image);
    const double cosine = cos(degrees * M_PI / 180), sine = sin(degrees * M_PI / 180);
    const double noise = 1e-6; /* Keeps a rounding error from adding a pixel. */
    const double width = ceil(shape.width * fabs(cosine) + shape.height * fabs(sine) - noise);
    const double height = ceil(shape.width * fabs(sine) + shape.height * fabs(cosine) - noise);

    /* The matrix maps the canvas's centre to the image's. */
    const double x = (width - 1) / 2, y = (height - 1) / 2;
    const double to_source[9] = {cosine, sine,   (shape.width - 1) / 2.0 - cosine * x - sine * y,
                                 -sine,  cosine, (shape.height - 1) / 2.0 + sine * x - cosine * y,
                                 0,      0,      1};
    return planner_check_size(planner, width, height) &&
           background_warp(planner, (int)width, (int)height, to_source);
}

const struct operation rotate_operation = {
    .name = "rotate",
    .help = "Turns the image. Right angles are exact. Other angles are sampled bilinearly, on a "
            "canvas that grows to hold the corners and is filled with the background.",
    .params =
        {
            [ANGLE] = {"angle", PARAM_NUMBER, -3600, 3600, .required = true,
                       .help = "Degrees clockwise."},
        },
    .plan = plan,
};
