#include "gpu/kernels.h"

#include "gpu/kernels/launch.cuh"

/* Whether follow_previous_kernel() waits. In code for cards before compute 9.0 it is empty. */
static bool waits_by_itself(const void *kernel)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess && attributes.ptxVersion >= 90;
}

cudaError_t kernels_launch(const struct cudaKernelNodeParams *node, cudaStream_t stream)
{
    /* A process has one card, and all kernels are compiled alike. */
    static const bool may_start_early = waits_by_itself(node->func);
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {node->gridDim, node->blockDim, node->sharedMemBytes,
                                       stream,        &early,         may_start_early ? 1U : 0U};
    return cudaLaunchKernelExC(&config, node->func, node->kernelParams);
}

void kernels_run(const struct step *step, struct gpu_stream *stream)
{
    if (step_is_deep(step))
        return launch_deep(step, stream);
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
