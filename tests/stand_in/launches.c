/* The stand-in's launches, alone and in graphs, and its kernels for steps and chores. */
#include "gpu/launches.h"

#include <glib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "gpu/chore.h"
#include "gpu/kernels.h"
#include "image/clock.h"
#include "ops/step.h"

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A kernel has one argument here, and its size stands in for that of the shared memory. */
void stand_in_launch(struct gpu_stream *stream, stand_in_kernel *kernel, const void *parameters,
                     size_t size)
{
    g_assert_cmpuint(size, <=, MAX_ARGUMENT_BYTES);
    const struct launch_shape shape = {.shared_bytes = size, .stream = stream};
    gpu_stream_launch((const void *)kernel, &shape, &(struct bytes){parameters, size}, 1);
}

cudaError_t kernels_launch(const struct cudaKernelNodeParams *node, cudaStream_t stream)
{
    stand_in_queue(stream, (stand_in_kernel *)node->func, node->kernelParams[0],
                   node->sharedMemBytes);
    return cudaSuccess;
}

struct stand_in_node {
    stand_in_kernel *kernel;
    void *parameters;
    size_t size;
};

struct stand_in_graph {
    struct stand_in_node nodes[MAX_HELD_LAUNCHES];
    int count;
};

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    *graph = g_new0(struct stand_in_graph, 1);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    for (int i = 0; i < graph->count; i++)
        g_free(graph->nodes[i].parameters);
    g_free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *earlier, size_t earlier_count,
                                   const struct cudaKernelNodeParams *launch)
{
    /* On a card, nodes that do not follow each other would run at once. */
    *node = &graph->nodes[graph->count];
    g_assert_true(graph->count++ == 0 || (earlier_count == 1 && earlier[0] == *node - 1));
    return cudaGraphExecKernelNodeSetParams(graph, *node, launch);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags)
{
    *executable = graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *launch)
{
    g_free(node->parameters);
    *node = (struct stand_in_node){(stand_in_kernel *)launch->func,
                                   g_memdup2(launch->kernelParams[0], launch->sharedMemBytes),
                                   launch->sharedMemBytes};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    for (int i = 0; i < executable->count; i++) {
        const struct stand_in_node *node = &executable->nodes[i];
        stand_in_queue(stream, node->kernel, node->parameters, node->size);
    }
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return cudaSuccess;
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

/* The CPU back end runs the steps, which give the same pixels on both. */
static void run_step(const void *step)
{
    struct lane *lane = cpu_lane_open(&(struct error){0});
    lane->backend->run(lane, step);
    cpu_lane_close(lane);
}

void kernels_run(const struct step *step, struct gpu_stream *stream)
{
    stand_in_launch(stream, run_step, step, sizeof *step);
}

static void do_chore(const void *parameters)
{
    const struct chore *chore = parameters;
    if (chore->time)
        *chore->time = (uint64_t)(1e6 * clock_ms());
    for (size_t share = 0; share < chore_shares(chore); share++)
        do_chore_share(chore, share);
}

void launch_chore(const struct chore *chore, struct gpu_stream *stream)
{
    stand_in_launch(stream, do_chore, chore, sizeof *chore);
}

void launch_idler(struct gpu_stream *stream)
{
    launch_chore(&(struct chore){0}, stream);
}
