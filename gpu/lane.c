#include "gpu/lane.h"

#include <stdlib.h>

#include "gpu/kernels.h"

bool cuda_succeeded(cudaError_t status, const char *what, struct error *error)
{
    return status == cudaSuccess ||
           error_set(error, ERROR_INTERNAL, "%s: %s", what, cudaGetErrorString(status));
}

static void write_memory(struct lane *lane, void *to, const void *from, size_t size)
{
    gpu_stream_write(gpu_lane_of(lane)->stream, to, from, size);
}

static void read_memory(struct lane *lane, void *to, const void *from, size_t size)
{
    gpu_stream_read(gpu_lane_of(lane)->stream, to, from, size);
}

static void run_step(struct lane *lane, const struct step *step)
{
    kernels_run(step, gpu_lane_of(lane)->stream);
}

static cudaError_t drain(struct gpu_lane *own)
{
    const cudaError_t status = gpu_stream_wait(own->stream);
    uint64_t *ends = own->mailbox->lap_ends;
    for (int i = 1; i < own->lap_count && status == cudaSuccess; i++)
        if (own->lap_ms[i])
            *own->lap_ms[i] += 1e-6 * (double)(ends[i] - ends[i - 1]);

    /* The last lap's end starts the next. */
    if (own->lap_count > 1) {
        ends[0] = ends[own->lap_count - 1];
        own->lap_count = 1;
    }
    return status;
}

static void lap(struct lane *lane, double *ms)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    if (own->lap_count == MAX_LAPS)
        drain(own);
    own->lap_ms[own->lap_count] = ms;
    gpu_stream_note_time(own->stream, &own->mailbox->lap_ends[own->lap_count++]);
}

static bool wait_for_stream(struct lane *lane, struct error *error)
{
    return cuda_succeeded(drain(gpu_lane_of(lane)), "the GPU failed", error);
}

static const struct backend gpu_backend = {
    .name = "gpu",
    .write = write_memory,
    .read = read_memory,
    .run = run_step,
    .lap = lap,
    .wait = wait_for_stream,
};

struct lane *gpu_lane_open(const struct gpu *gpu, struct error *error)
{
    struct gpu_lane *own = malloc(sizeof *own);
    if (!own) {
        error_no_memory(error);
        return NULL;
    }
    *own = (struct gpu_lane){.lane.backend = &gpu_backend, .device = gpu->index};

    cudaError_t status = gpu_stream_open(&own->stream);
    if (status == cudaSuccess)
        status = cudaHostAlloc((void **)&own->mailbox, sizeof *own->mailbox, cudaHostAllocMapped);
    if (!cuda_succeeded(status, "cannot make a stream", error)) {
        gpu_lane_close(&own->lane);
        return NULL;
    }
    return &own->lane;
}

void gpu_lane_close(struct lane *lane)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    gpu_stream_close(own->stream);
    cudaFreeHost(own->mailbox);
    free(own);
}

void gpu_lane_adopt(struct lane *lane)
{
    /* If this fails, so does the first launch on the lane's stream. */
    cudaSetDevice(gpu_lane_of(lane)->device);
}

bool gpu_lane_recover(struct lane *lane)
{
    return gpu_stream_recover(gpu_lane_of(lane)->stream) == cudaSuccess;
}
