#include <math.h>

#include "ops/compose.h"

enum {
    LOW,
    HIGH,
    APERTURE,
    L2
};

/* A threshold in the units of canny_magnitude(). */
static int magnitude(double threshold, int aperture, bool l2)
{
    const double scaled = aperture == 7 ? threshold / 16 : threshold;
    const double bounded = fmin(scaled, INT16_MAX);
    return (int)(l2 ? bounded * bounded : scaled);
}

static bool plan(struct planner *planner, const struct value *values)
{
    const int aperture = values[APERTURE].integer;
    if (aperture % 2 == 0)
        return planner_refuse(planner, "aperture must be 3, 5 or 7, not %d", aperture);
    struct step *step = compose_gray_filter(planner, STEP_CANNY);
    if (!step)
        return false;

    const double low = values[LOW].number, high = values[HIGH].number;
    const bool l2 = values[L2].boolean;
    step->canny = (struct canny){.low = magnitude(fmin(low, high), aperture, l2),
                                 .high = magnitude(fmax(low, high), aperture, l2),
                                 .aperture = aperture,
                                 .l2 = l2};
    return true;
}

const struct operation canny_operation = {
    .name = "canny",
    .help = "Makes the image gray, and draws its edges white on black, exactly as OpenCV's Canny "
            "does. Transparency counts as black, and alpha is kept. It is defined only on 8 bits: "
            "a deeper image is rounded first, and the result has 8 bits.",
    .params =
        {
            [LOW] = {"low", PARAM_NUMBER, 0, 1e6, .fallback = "35",
                     .help = "A gradient above this continues an edge."},
            [HIGH] = {"high", PARAM_NUMBER, 0, 1e6, .fallback = "200",
                      .help = "A gradient above this starts an edge. If it is below low, the two "
                              "change places."},
            [APERTURE] = {"aperture", PARAM_INTEGER, 3, 7, .fallback = "3",
                          .help = "The width of the Sobel filter: 3, 5 or 7."},
            [L2] = {"l2", PARAM_BOOLEAN, .fallback = "false",
                    .help = "Measures a gradient by its true length, not by |dx| + |dy|."},
        },
    .wants_lossless = true,
    .ignores_color = true,
    .depth_use = DEPTH_DROPPED,
    .plan = plan,
};
