/* The kernels behind the primitives of ops/step.h. */
#pragma once

#include "gpu/stream.h"

struct step;

#ifdef __cplusplus
extern "C" {
#endif

/* Queues one step. Allocates nothing and never waits. */
void kernels_run(const struct step *step, struct gpu_stream *stream);

/* Sends one kernel by itself. */
cudaError_t kernels_launch(const struct cudaKernelNodeParams *node, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
