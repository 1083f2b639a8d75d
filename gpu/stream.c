#include "gpu/stream.h"

#include <stdlib.h>

#include "gpu/kernels.h"

bool cuda_succeeded(cudaError_t status, const char *what, struct error *error)
{
    return status == cudaSuccess ||
           error_set(error, ERROR_INTERNAL, "%s: %s", what, cudaGetErrorString(status));
}

void gpu_lane_queued(struct gpu_lane *lane, cudaError_t status)
{
    lane->pending = true;
    if (lane->failure == cudaSuccess)
        lane->failure = status;
}

static void write_memory(struct lane *base, void *to, const void *from, size_t size)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    gpu_lane_queued(lane, cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, lane->stream));
}

static void read_memory(struct lane *base, void *to, const void *from, size_t size)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    gpu_lane_queued(lane, cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, lane->stream));
}

static void run_step(struct lane *base, const struct step *step)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    /* After a failed copy, the step's tables could hold anything. */
    if (lane->failure != cudaSuccess)
        return;
    kernels_run(step, lane->stream);
    gpu_lane_queued(lane, cudaGetLastError());
}

static void collect_laps(struct gpu_lane *lane)
{
    for (int i = 1; i < lane->lap_count; i++) {
        float ms;
        if (lane->lap_ms[i] &&
            cudaEventElapsedTime(&ms, lane->events[i - 1], lane->events[i]) == cudaSuccess)
            *lane->lap_ms[i] += ms;
    }

    /* The last event starts the next lap. */
    if (lane->lap_count > 1) {
        cudaEvent_t last = lane->events[lane->lap_count - 1];
        lane->events[lane->lap_count - 1] = lane->events[0];
        lane->events[0] = last;
        lane->lap_count = 1;
    }
}

static void drain(struct gpu_lane *lane)
{
    if (!lane->pending)
        return;
    gpu_lane_queued(lane, cudaStreamSynchronize(lane->stream));
    lane->pending = false;
    collect_laps(lane);
}

static void lap(struct lane *base, double *ms)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    if (lane->lap_count == MAX_LAPS)
        drain(lane);
    lane->lap_ms[lane->lap_count] = ms;
    gpu_lane_queued(lane, cudaEventRecord(lane->events[lane->lap_count++], lane->stream));
}

static bool wait_for_stream(struct lane *base, struct error *error)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    drain(lane);
    return cuda_succeeded(lane->failure, "the GPU failed", error);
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
    struct gpu_lane *lane = malloc(sizeof *lane);
    if (!lane) {
        error_no_memory(error);
        return NULL;
    }
    *lane = (struct gpu_lane){.lane.backend = &gpu_backend, .device = gpu->index};

    cudaError_t status = cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking);
    if (status == cudaSuccess)
        status = cudaHostAlloc((void **)&lane->mailbox, sizeof *lane->mailbox, cudaHostAllocMapped);
    for (int i = 0; i < MAX_LAPS && status == cudaSuccess; i++)
        status = cudaEventCreate(&lane->events[i]);
    if (!cuda_succeeded(status, "cannot make a stream", error)) {
        gpu_lane_close(&lane->lane);
        return NULL;
    }
    lane->mailbox->jpeg_rejected = 0;
    return &lane->lane;
}

void gpu_lane_close(struct lane *base)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    for (int i = 0; i < MAX_LAPS && lane->events[i]; i++)
        cudaEventDestroy(lane->events[i]);
    cudaFreeHost(lane->mailbox);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
    free(lane);
}

void gpu_lane_adopt(struct lane *base)
{
    struct gpu_lane *lane = gpu_lane_of(base);
    gpu_lane_queued(lane, cudaSetDevice(lane->device));
}

bool gpu_lane_recover(struct lane *base)
{
    /* Reading the last error clears it, unless it is of the kind that ruins the context. */
    struct gpu_lane *lane = gpu_lane_of(base);
    cudaGetLastError();
    lane->failure = cudaStreamSynchronize(lane->stream);
    if (lane->failure == cudaSuccess)
        lane->mailbox->jpeg_rejected = 0;
    return lane->failure == cudaSuccess;
}
