/* The kernels behind the primitives of ops/step.h. */
#pragma once

#include <cuda_runtime_api.h>

struct step;

#ifdef __cplusplus
extern "C" {
#endif

/* Queues one step. Allocates nothing and never waits; cudaGetLastError() tells of a failure. */
void kernels_run(const struct step *step, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
