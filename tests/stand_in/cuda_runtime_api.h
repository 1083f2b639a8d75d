/*
 * A stand-in for as much of CUDA's runtime as gpu/ calls from C, so that the real daemon can run
 * its GPU path where there is no card. It is as unkind as the rules allow: a stream does nothing
 * until it is waited for, and memory holds poison whenever no job owns it.
 */
#pragma once

#include <stddef.h>

#define CUDART_VERSION 13000

typedef enum {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorInsufficientDriver
} cudaError_t;

enum cudaMemcpyKind {
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice
};

enum {
    cudaDeviceScheduleBlockingSync,
    cudaHostAllocMapped,
    cudaHostRegisterDefault,
    cudaStreamNonBlocking
};

struct cudaDeviceProp {
    char name[256];
};

typedef struct stand_in_stream *cudaStream_t;
typedef struct stand_in_graph *cudaGraph_t, *cudaGraphExec_t;
typedef struct stand_in_node *cudaGraphNode_t;

typedef struct {
    unsigned x, y, z;
} dim3;

struct cudaKernelNodeParams {
    void *func;
    dim3 gridDim, blockDim;
    unsigned sharedMemBytes;
    void **kernelParams;
};

cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaSetDeviceFlags(unsigned flags);
cudaError_t cudaGetLastError(void);
const char *cudaGetErrorString(cudaError_t status);

cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMalloc(void **memory, size_t size);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *memory);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream);

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *earlier, size_t earlier_count,
                                   const struct cudaKernelNodeParams *launch);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags);
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *launch);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

struct gpu_stream;
typedef void stand_in_kernel(const void *parameters);

/* What a launch becomes: `kernel` will get a copy of the parameters when the stream is waited for.
 */
void stand_in_launch(struct gpu_stream *stream, stand_in_kernel *kernel, const void *parameters,
                     size_t size);
/* The same for work that a library queues on CUDA's own stream. */
void stand_in_queue(cudaStream_t stream, stand_in_kernel *kernel, const void *parameters,
                    size_t size);
