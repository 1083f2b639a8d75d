/* The kernels on a bare CUDA stream, without the daemon's memory or timing around them. */
#pragma once

#include <cuda_runtime_api.h>

#include "ops/lane.h"

/* Ends the program if a CUDA call fails. */
#define CUDA_MUST(call) cuda_must((call), #call)
void cuda_must(cudaError_t status, const char *call);

struct stream_lane {
    struct lane lane;
    cudaStream_t stream;
};

extern const struct backend stream_backend;

/* It lasts until the program ends. */
struct stream_lane stream_lane_open(void);
