#include "gpu/launches.h"

#include <string.h>

#include "gpu/kernels.h"
#include "image/image.h"

enum {
    SHORTEST_GRAPH = 2
};

static cudaError_t make_graph(struct row_graph *row, const struct held_launch *launches, int length)
{
    cudaError_t status = cudaGraphCreate(&row->graph, 0);
    for (int i = 0; i < length && status == cudaSuccess; i++)
        status = cudaGraphAddKernelNode(&row->nodes[i], row->graph, i ? &row->nodes[i - 1] : NULL,
                                        i ? 1 : 0, &launches[i].node);
    return status == cudaSuccess ? cudaGraphInstantiate(&row->executable, row->graph, 0) : status;
}

cudaError_t launches_make_graphs(struct launches *launches, cudaStream_t stream)
{
    cudaError_t status = cudaSuccess;
    for (; launches->count >= SHORTEST_GRAPH && status == cudaSuccess; launches->count--) {
        status = make_graph(&launches->graphs[launches->count], launches->at, launches->count);
        if (status == cudaSuccess)
            status = launches_send(launches, stream);
    }
    launches->count = 0;
    return status;
}

void launches_free_graphs(struct launches *launches)
{
    for (size_t i = 0; i < COUNT_OF(launches->graphs); i++) {
        if (launches->graphs[i].executable)
            cudaGraphExecDestroy(launches->graphs[i].executable);
        if (launches->graphs[i].graph)
            cudaGraphDestroy(launches->graphs[i].graph);
    }
}

void launches_add(struct launches *launches, const void *kernel, const struct launch_shape *shape,
                  const struct bytes *arguments, int count)
{
    struct held_launch *launch = &launches->at[launches->count++];
    launch->node = (struct cudaKernelNodeParams){.func = (void *)kernel,
                                                 .gridDim = shape->grid,
                                                 .blockDim = shape->block,
                                                 .sharedMemBytes = (unsigned)shape->shared_bytes,
                                                 .kernelParams = launch->arguments};
    uint8_t *place = launch->bytes;
    for (int i = 0; i < count; i++) {
        launch->arguments[i] = memcpy(place, arguments[i].data, arguments[i].size);
        place += align_up(arguments[i].size, ARGUMENT_ALIGNMENT);
    }
}

cudaError_t launches_send(struct launches *launches, cudaStream_t stream)
{
    cudaError_t status = cudaSuccess;
    struct row_graph *row = &launches->graphs[launches->count];
    /* To change a graph that still runs, the driver may have to wait or to allocate. */
    if (!row->executable || row->running) {
        for (int i = 0; i < launches->count && status == cudaSuccess; i++)
            status = kernels_launch(&launches->at[i].node, stream);
        return status;
    }
    for (int i = 0; i < launches->count && status == cudaSuccess; i++)
        status =
            cudaGraphExecKernelNodeSetParams(row->executable, row->nodes[i], &launches->at[i].node);
    row->running = true;
    return status == cudaSuccess ? cudaGraphLaunch(row->executable, stream) : status;
}

void launches_ended(struct launches *launches)
{
    for (size_t i = 0; i < COUNT_OF(launches->graphs); i++)
        launches->graphs[i].running = false;
}
