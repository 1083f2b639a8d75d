/* Opens the card and takes its memory. */
#include <glib.h>
#include <stdlib.h>

#include "gpu/codec/coders.h"

/* Thirty 12 MP photos at once, and half of an 8 GB card. */
static const size_t default_memory = (size_t)4 << 30;

static bool explain_driver(struct error *error)
{
    int version = 0;
    cudaDriverGetVersion(&version);
    if (version == 0)
        return error_set(error, ERROR_INTERNAL, "the NVIDIA driver's libcuda.so.1 is not found");
    return error_set(error, ERROR_INTERNAL,
                     "the NVIDIA driver is for CUDA %d, and this build needs one for CUDA %d",
                     version / 1000, CUDART_VERSION / 1000);
}

static bool select_device(int index, struct error *error)
{
    /* A kernel loaded on first use would stall every stream, and streams would share 8 queues. */
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);

    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return explain_driver(error);
    if (!cuda_succeeded(status, "no GPU answers", error))
        return false;
    if (index >= count)
        return error_set(error, ERROR_INTERNAL, "there is no GPU %d: the last is %d", index,
                         count - 1);

    /* Waits that spin would take the cores that the uploads need. */
    return cuda_succeeded(cudaSetDevice(index), "cannot use the GPU", error) &&
           cuda_succeeded(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "cannot use the GPU",
                          error);
}

bool gpu_open(struct gpu *gpu, int index, size_t memory_size, struct error *error)
{
    struct cudaDeviceProp properties;
    size_t available;
    size_t total;
    if (!select_device(index, error) ||
        !cuda_succeeded(cudaGetDeviceProperties(&properties, index), "cannot query the GPU",
                        error) ||
        !cuda_succeeded(cudaMemGetInfo(&available, &total), "cannot query the GPU", error) ||
        !cuda_succeeded(gpu_codecs_prepare(), "the kernels do not run on this GPU", error))
        return false;

    *gpu = (struct gpu){
        .index = index,
        .memory_size = memory_size > 0 ? memory_size : min_size(default_memory, available / 2),
    };
    g_strlcpy(gpu->name, properties.name, sizeof gpu->name);
    return cuda_succeeded(cudaMalloc((void **)&gpu->memory, gpu->memory_size),
                          "cannot take gpu_memory", error);
}

void gpu_close(struct gpu *gpu)
{
    gpu_codecs_release();
    cudaFree(gpu->memory);
    *gpu = (struct gpu){0};
}

bool gpu_pin(void *memory, size_t size, struct error *error)
{
    return cuda_succeeded(cudaHostRegister(memory, size, cudaHostRegisterDefault),
                          "cannot pin host memory", error);
}

void gpu_unpin(void *memory)
{
    cudaHostUnregister(memory);
}
