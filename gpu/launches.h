/* Launches that are held back, and the CUDA graphs that send them in one call. */
#pragma once

#include <stdalign.h>

#include "gpu/stream.h"

enum {
    MAX_HELD_LAUNCHES = 16,
    ARGUMENT_ALIGNMENT = 16
};

struct held_launch {
    struct cudaKernelNodeParams node; /* It points to `arguments`, and they into `bytes`. */
    void *arguments[MAX_ARGUMENTS];
    alignas(
        ARGUMENT_ALIGNMENT) uint8_t bytes[MAX_ARGUMENT_BYTES + MAX_ARGUMENTS * ARGUMENT_ALIGNMENT];
};

/* Kernels in a row. Each node can be given any kernel, so one graph serves all rows of its length.
 */
struct row_graph {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t nodes[MAX_HELD_LAUNCHES];
    bool running;
};

struct launches {
    struct held_launch at[MAX_HELD_LAUNCHES];
    int count;
    struct row_graph graphs[MAX_HELD_LAUNCHES + 1]; /* By length. */
};

/* Makes and runs them all now, as that allocates in the driver. It uses up a full row of idlers. */
cudaError_t launches_make_graphs(struct launches *launches, cudaStream_t stream);
void launches_free_graphs(struct launches *launches);

/* There must be room. */
void launches_add(struct launches *launches, const void *kernel, const struct launch_shape *shape,
                  const struct bytes *arguments, int count);
cudaError_t launches_send(struct launches *launches, cudaStream_t stream);
/* Says that all that was sent has run. */
void launches_ended(struct launches *launches);
