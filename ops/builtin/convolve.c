#include <math.h>

#include "ops/planner.h"

enum {
    KERNEL,
    SCALE,
    OFFSET
};

enum {
    MAX_KERNEL_SIDE = 2 * MAX_CONVOLVE_RADIUS + 1
};

/* The sum, or 1 if that is 0. Decimals such as 0.1, 0.2 and -0.3 only come near 0. */
static double natural_scale(const double *kernel, int count)
{
    double sum = 0, size = 0;
    for (int i = 0; i < count; i++) {
        sum += kernel[i];
        size += fabs(kernel[i]);
    }
    return fabs(sum) <= 1e-9 * size ? 1 : sum;
}

static bool plan(struct planner *planner, const struct value *values)
{
    const double *kernel = values[KERNEL].list.items;
    const int count = values[KERNEL].list.count;
    const int side = (int)lround(sqrt(count));
    if (side * side != count || side % 2 == 0)
        return planner_refuse(
            planner, "kernel needs an odd square of numbers, such as 9, 25 or 49, not %d", count);
    const double scale = values[SCALE].given ? values[SCALE].number : natural_scale(kernel, count);
    if (fabs(scale) < 1e-20)
        return planner_refuse(planner, "scale divides the result, so it cannot be 0");

    struct step *step = planner_filter(planner, STEP_CONVOLVE);
    if (!step)
        return false;
    step->convolve.radius = side / 2;
    step->convolve.offset = (float)values[OFFSET].number;
    float *weights =
        planner_table(planner, (void *)&step->convolve.weights, (size_t)count * sizeof *weights);
    if (!weights)
        return false;
    /* A weight too small to matter could still be a slow subnormal. */
    for (int i = 0; i < count; i++)
        weights[i] = fabs(kernel[i] / scale) < 1e-12 ? 0 : (float)(kernel[i] / scale);
    return true;
}

const struct operation convolve_operation = {
    .name = "convolve",
    .help = "Filters with your own kernel, like OpenCV's filter2D, which does not mirror it. Alpha "
            "stays as it is.",
    .params =
        {
            [KERNEL] = {"kernel", PARAM_NUMBERS, -1e6, 1e6,
                        .max_count = MAX_KERNEL_SIDE * MAX_KERNEL_SIDE, .required = true,
                        .help = "An odd square of weights, by rows, up to 31 by 31."},
            [SCALE] = {"scale", PARAM_NUMBER, -1e9, 1e9,
                       .help =
                           "Divides the result. Without it, the kernel's sum, or 1 if that is 0."},
            [OFFSET] = {"offset", PARAM_NUMBER, -100000, 100000, .fallback = "0",
                        .help = "Added after the division."},
        },
    .depth_use = DEPTH_AMPLIFIED,
    .plan = plan,
};
