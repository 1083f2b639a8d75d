#include <math.h>

#include "ops/pixel/window.h"
#include "ops/planner.h"

enum {
    SIGMA_COLOR,
    SIGMA_SPACE,
    DIAMETER
};

/* What is too small to matter is 0, so that no product of two weights is a slow subnormal. */
static float gaussian(int squared_distance, double sigma)
{
    const double weight = exp(-0.5 * squared_distance / (sigma * sigma));
    return weight < 1e-12 ? 0 : (float)weight;
}

static bool plan(struct planner *planner, const struct value *values)
{
    const double sigma_space = values[SIGMA_SPACE].number;
    const int diameter = values[DIAMETER].integer;
    const int radius = max_int(diameter > 0 ? diameter / 2 : (int)lrint(1.5 * sigma_space), 1);
    if (radius > MAX_BILATERAL_RADIUS)
        return planner_refuse(planner, "sigma_space may be at most %d unless a diameter is given",
                              MAX_BILATERAL_RADIUS * 2 / 3);

    struct step *step = planner_filter(planner, STEP_BILATERAL);
    if (!step)
        return false;
    struct bilateral *bilateral = &step->bilateral;
    bilateral->radius = radius;
    const size_t side = 2 * (size_t)radius + 1;
    const int differences = 255 * color_channels(planner->image.channels) + 1;
    float *by_offset =
        planner_table(planner, (void *)&bilateral->by_offset, side * side * sizeof(float));
    float *by_difference = planner_table(planner, (void *)&bilateral->by_difference,
                                         (size_t)differences * sizeof(float));
    if (!by_offset || !by_difference)
        return false;

    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++)
            *by_offset++ =
                x * x + y * y > radius * radius ? 0 : gaussian(x * x + y * y, sigma_space);
    }
    bilateral->falloff = (float)(-0.5 * M_LOG2E / pow(values[SIGMA_COLOR].number, 2));
    for (int i = 0; i < differences; i++)
        by_difference[i] = bilateral_falloff((float)i, bilateral->falloff);
    return true;
}

const struct operation bilateral_operation = {
    .name = "bilateral",
    .help =
        "Smooths surfaces and keeps edges, like OpenCV's bilateralFilter. Alpha stays as it is.",
    .params =
        {
            [SIGMA_COLOR] = {"sigma_color", PARAM_NUMBER, 0.01, 10000, .fallback = "50",
                             .help = "How many levels apart two colours may be and still mix."},
            [SIGMA_SPACE] =
                {"sigma_space", PARAM_NUMBER, 0.01, 10000, .fallback = "7",
                 .help = "How many pixels apart they may be. Above 32 it needs a diameter."},
            [DIAMETER] = {"diameter", PARAM_INTEGER, -100, 2 * MAX_BILATERAL_RADIUS + 1,
                          .fallback = "0",
                          .help =
                              "The width of the neighbourhood, whose square the time grows with. "
                              "0 or less means 3 times sigma_space."},
        },
    .plan = plan,
};
