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
    cudaErrorNotReady,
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
typedef double *cudaEvent_t;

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
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream);

cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end);

/*
 * What a launch becomes: `kernel` will get a copy of the parameters when the stream is waited for.
 */
cudaError_t stand_in_launch(cudaStream_t stream, void (*kernel)(const void *parameters),
                            const void *parameters, size_t size);
