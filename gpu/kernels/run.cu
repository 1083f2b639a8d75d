#include "gpu/kernels.h"

#include "gpu/kernels/launch.cuh"

void kernels_run(const struct step *step, cudaStream_t stream)
{
    switch (step->kind) {
    case STEP_FILL:
        return launch_fill(step, stream);
    case STEP_MAP:
        return launch_map(step, stream);
    case STEP_BLEND:
        return launch_blend(step, stream);
    case STEP_PICK:
        return launch_pick(step, stream);
    case STEP_WARP:
        return launch_warp(step, stream);
    case STEP_RESAMPLE:
    case STEP_BLUR:
        return launch_taps(step, stream);
    case STEP_CONVOLVE:
    case STEP_BILATERAL:
        return launch_window(step, stream);
    case STEP_MEDIAN:
    case STEP_ERODE:
    case STEP_DILATE:
        return launch_rank(step, stream);
    case STEP_SOBEL:
        return launch_sobel(step, stream);
    case STEP_CANNY:
        return launch_canny(step, stream);
    case STEP_LEVELS:
        return launch_levels(step, stream);
    case STEP_BOUNDS:
        return launch_bounds(step, stream);
    case STEP_KIND_COUNT:
        break;
    }
}
