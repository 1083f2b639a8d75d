#include "bench/gpu/stream.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "gpu/kernels.h"

void cuda_must(cudaError_t status, const char *call)
{
    if (status != cudaSuccess)
        errx(EXIT_FAILURE, "%s from %s", cudaGetErrorString(status), call);
}

static struct gpu_stream *stream_of(struct lane *lane)
{
    return ((struct stream_lane *)lane)->stream;
}

static void stream_copy(struct lane *lane, void *to, const void *from, size_t size)
{
    CUDA_MUST(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, gpu_stream_send(stream_of(lane))));
}

static void stream_run(struct lane *lane, const struct step *step)
{
    kernels_run(step, stream_of(lane));
    gpu_stream_send(stream_of(lane));
}

static void stream_lap(struct lane *lane, double *ms) /* NOLINT(readability-non-const-parameter) */
{
    (void)lane;
    (void)ms;
}

static bool stream_wait(struct lane *lane, struct error *error)
{
    (void)error;
    CUDA_MUST(gpu_stream_wait(stream_of(lane)));
    return true;
}

const struct backend stream_backend = {.name = "gpu",
                                       .write = stream_copy,
                                       .read = stream_copy,
                                       .run = stream_run,
                                       .lap = stream_lap,
                                       .wait = stream_wait};

struct stream_lane stream_lane_open(void)
{
    struct stream_lane opened = {.lane = {.backend = &stream_backend}};
    CUDA_MUST(gpu_stream_open(&opened.stream));
    return opened;
}
