/* STEP_RESAMPLE and STEP_BLUR in one form: a pass of weighted sums along each axis. */
#pragma once

#include "gpu/kernels/launch.cuh"

/* A blur has no `starts`: all its outputs share one set of weights, centred on each. */
struct passes {
    struct image source, target;
    struct taps across, down;
};

PORTABLE bool taps_are_uniform(struct taps taps)
{
    return taps.starts == NULL;
}

DEVICE int taps_start(struct taps taps, int output)
{
    return taps_are_uniform(taps) ? output - taps.count / 2 : taps.starts[output];
}

DEVICE const int16_t *taps_weights(struct taps taps, int output)
{
    return taps.weights + (taps_are_uniform(taps) ? 0 : (size_t)output * taps.count);
}

/* Queues both passes as one kernel, or returns false if that kernel cannot take them. */
bool launch_tensor_taps(const struct passes *passes, struct gpu_stream *stream);
