#include "gpu/stream.h"

#include <stdlib.h>
#include <time.h>

#include "gpu/kernels.h"

enum {
    NAP_NS = 150000,
    MOST_NAPS = 10
};

bool cuda_succeeded(cudaError_t status, const char *what, struct error *error)
{
    return status == cudaSuccess ||
           error_set(error, ERROR_INTERNAL, "%s: %s", what, cudaGetErrorString(status));
}

void gpu_lane_queued(struct gpu_lane *own, cudaError_t status)
{
    own->pending = true;
    if (own->failure == cudaSuccess)
        own->failure = status;
}

/* One call clears the counters of dozens of small images. */
void *gpu_lane_zeros(struct gpu_lane *own, void *spare, size_t size)
{
    const size_t taken = align_up(size, BLOCK_ALIGNMENT);
    if (taken > ZEROS_BYTES / 2) {
        gpu_lane_queued(own, cudaMemsetAsync(spare, 0, size, own->stream));
        return spare;
    }
    if (taken > own->zeros_left) {
        gpu_lane_queued(own, cudaMemsetAsync(own->zeros, 0, ZEROS_BYTES, own->stream));
        own->zeros_left = ZEROS_BYTES;
    }
    own->zeros_left -= taken;
    return own->zeros + own->zeros_left;
}

static void write_memory(struct lane *lane, void *to, const void *from, size_t size)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    gpu_lane_queued(own, cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, own->stream));
}

static void read_memory(struct lane *lane, void *to, const void *from, size_t size)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    gpu_lane_queued(own, cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, own->stream));
}

static void run_step(struct lane *lane, const struct step *step)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    /* After a failed copy, the step's tables could hold anything. */
    if (own->failure != cudaSuccess)
        return;
    kernels_run(step, own->stream);
    gpu_lane_queued(own, cudaGetLastError());
}

static void collect_laps(struct gpu_lane *own)
{
    for (int i = 1; i < own->lap_count; i++) {
        float ms;
        if (own->lap_ms[i] &&
            cudaEventElapsedTime(&ms, own->events[i - 1], own->events[i]) == cudaSuccess)
            *own->lap_ms[i] += ms;
    }

    /* The last event starts the next lap. */
    if (own->lap_count > 1) {
        cudaEvent_t last = own->events[own->lap_count - 1];
        own->events[own->lap_count - 1] = own->events[0];
        own->events[0] = last;
        own->lap_count = 1;
    }
}

/* A blocking wait ends sooner, but costs the host more than a few naps do. */
static cudaError_t await_stream(const struct gpu_lane *own)
{
    for (int naps = 0; own->lane.in_batch && naps < MOST_NAPS; naps++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        const cudaError_t status = cudaStreamQuery(own->stream);
        if (status != cudaErrorNotReady)
            return status;
    }
    return cudaStreamSynchronize(own->stream);
}

static void drain(struct gpu_lane *own)
{
    if (!own->pending)
        return;
    gpu_lane_queued(own, await_stream(own));
    own->pending = false;
    collect_laps(own);
}

static void lap(struct lane *lane, double *ms)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    /* Laps are half of a small image's calls of CUDA, and those calls limit a batch's rate. */
    if (lane->in_batch)
        return;
    if (own->lap_count == MAX_LAPS)
        drain(own);
    own->lap_ms[own->lap_count] = ms;
    gpu_lane_queued(own, cudaEventRecord(own->events[own->lap_count++], own->stream));
}

static bool wait_for_stream(struct lane *lane, struct error *error)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    drain(own);
    return cuda_succeeded(own->failure, "the GPU failed", error);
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

    cudaError_t status = cudaStreamCreateWithFlags(&own->stream, cudaStreamNonBlocking);
    if (status == cudaSuccess)
        status = cudaHostAlloc((void **)&own->mailbox, sizeof *own->mailbox, cudaHostAllocMapped);
    if (status == cudaSuccess)
        status = cudaMalloc((void **)&own->zeros, ZEROS_BYTES);
    for (int i = 0; i < MAX_LAPS && status == cudaSuccess; i++)
        status = cudaEventCreate(&own->events[i]);
    if (!cuda_succeeded(status, "cannot make a stream", error)) {
        gpu_lane_close(&own->lane);
        return NULL;
    }
    return &own->lane;
}

void gpu_lane_close(struct lane *lane)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    for (int i = 0; i < MAX_LAPS && own->events[i]; i++)
        cudaEventDestroy(own->events[i]);
    cudaFreeHost(own->mailbox);
    cudaFree(own->zeros);
    if (own->stream)
        cudaStreamDestroy(own->stream);
    free(own);
}

void gpu_lane_adopt(struct lane *lane)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    gpu_lane_queued(own, cudaSetDevice(own->device));
}

bool gpu_lane_recover(struct lane *lane)
{
    /* Reading the last error clears it, unless it is of the kind that ruins the context. */
    struct gpu_lane *own = gpu_lane_of(lane);
    cudaGetLastError();
    own->zeros_left = 0;
    own->failure = cudaStreamSynchronize(own->stream);
    return own->failure == cudaSuccess;
}
