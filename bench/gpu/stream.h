/* The kernels on a bare stream, without the daemon's memory or timing around them. */
#pragma once

#include "gpu/stream.h"
#include "ops/lane.h"

/* Ends the program if a CUDA call fails. */
#define CUDA_MUST(call) cuda_must((call), #call)
void cuda_must(cudaError_t status, const char *call);

struct stream_lane {
    struct lane lane;
    struct gpu_stream *stream;
};

extern const struct backend stream_backend;

/* It lasts until the program ends. */
struct stream_lane stream_lane_open(void);
