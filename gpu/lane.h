/* A lane on the GPU: one stream, its laps and its pinned memory. For gpu/ alone. */
#pragma once

#include <stdalign.h>

#include "gpu/codec/jpeg/encoded.h"
#include "gpu/codec/png/encoded.h"
#include "gpu/gpu.h"
#include "gpu/stream.h"

enum {
    MAX_LAPS = 48 /* Between two waits. More cause a wait of their own. */
};

/* Pinned host memory that kernels write their results to, so that no copy has to follow them. */
struct mailbox {
    alignas(16) uint8_t file[2 << 20]; /* The start of what an encoder writes. */
    const uint8_t *overflow;           /* Where on the card it writes the rest. */
    struct jpeg_encoded jpeg;
    uint32_t webp_sizes[2]; /* Of its partitions. */
    struct png_encoded png;
    int flawed[MAX_INPUTS];      /* Set by a decoder that meets anything wrong in its file. */
    uint64_t lap_ends[MAX_LAPS]; /* By the card's clock, in nanoseconds. */
};

struct gpu_lane {
    struct lane lane;
    int device;
    struct gpu_stream *stream;
    struct mailbox *mailbox;

    double *lap_ms[MAX_LAPS]; /* Where the time up to each lap's end goes. */
    int lap_count;
};

static inline struct gpu_lane *gpu_lane_of(struct lane *lane)
{
    return (struct gpu_lane *)lane;
}

/* Turns a failure into an error whose detail starts with `what`. */
bool cuda_succeeded(cudaError_t status, const char *what, struct error *error);
