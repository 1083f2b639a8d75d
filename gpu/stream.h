/* A lane on the GPU: one stream, its timing events and its pinned memory. For gpu/ alone. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdalign.h>

#include "gpu/codec/jpeg/encoded.h"
#include "gpu/codec/png/encoded.h"
#include "gpu/gpu.h"

enum {
    MAX_LAPS = 48, /* Timing events between two waits. More cause a wait of their own. */
    ZEROS_BYTES = 128 << 10
};

/* Pinned host memory that kernels write their results to, so that no copy has to follow them. */
struct mailbox {
    alignas(16) uint8_t file[2 << 20]; /* The start of what an encoder writes. */
    const uint8_t *overflow;           /* Where on the card it writes the rest. */
    struct jpeg_encoded jpeg;
    uint32_t webp_sizes[2]; /* Of its partitions. */
    struct png_encoded png;
    int flawed[MAX_INPUTS]; /* Set by a decoder that meets anything wrong in its file. */
};

struct gpu_lane {
    struct lane lane;
    int device;
    cudaStream_t stream;
    struct mailbox *mailbox;

    uint8_t *zeros; /* ZEROS_BYTES on the card, for gpu_lane_zeros(). */
    size_t zeros_left;

    bool pending;        /* Something was queued since the last wait. */
    cudaError_t failure; /* The first since gpu_lane_recover(). */

    cudaEvent_t events[MAX_LAPS];
    double *lap_ms[MAX_LAPS]; /* Where the time up to each event goes. */
    int lap_count;
};

static inline struct gpu_lane *gpu_lane_of(struct lane *lane)
{
    return (struct gpu_lane *)lane;
}

/* Notes that work was queued, and with what outcome. */
void gpu_lane_queued(struct gpu_lane *own, cudaError_t status);

/*
 * Gives `size` bytes of the card's memory that will be zero for the next launch, and that it may
 * write. They are `spare`, which has that size too, unless the lane has enough cleared in advance.
 */
void *gpu_lane_zeros(struct gpu_lane *own, void *spare, size_t size);

/* Turns a failure into an error whose detail starts with `what`. */
bool cuda_succeeded(cudaError_t status, const char *what, struct error *error);
