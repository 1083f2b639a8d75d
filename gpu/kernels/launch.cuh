/* One launcher for each primitive, and the grids that they share. */
#pragma once

#include <cuda_runtime.h>

#include "gpu/stream.h"
#include "ops/step.h"

#define DEVICE      static __device__ __forceinline__
#define KERNEL(...) static __global__ void __launch_bounds__(__VA_ARGS__)

/* A parameter that stays in constant memory even if it is indexed or its address is taken. */
#define CONSTANT const __grid_constant__

enum {
    WARP = 32
};

#define ALL_LANES 0xffffffffU

/* The instance of a template whose parameter is the number of channels. */
#define FOR_CHANNELS(channels, name)                                                               \
    ((channels) == 1 ? name<1> : (channels) == 2 ? name<2> : (channels) == 3 ? name<3> : name<4>)

void launch_deep(const struct step *step, struct gpu_stream *stream);

/* These take 8-bit images. */
void launch_fill(const struct step *step, struct gpu_stream *stream);
void launch_map(const struct step *step, struct gpu_stream *stream);
void launch_blend(const struct step *step, struct gpu_stream *stream);
void launch_pick(const struct step *step, struct gpu_stream *stream);
void launch_warp(const struct step *step, struct gpu_stream *stream);
void launch_taps(const struct step *step, struct gpu_stream *stream);
void launch_window(const struct step *step, struct gpu_stream *stream);
void launch_rank(const struct step *step, struct gpu_stream *stream);
void launch_sobel(const struct step *step, struct gpu_stream *stream);
void launch_canny(const struct step *step, struct gpu_stream *stream);
void launch_levels(const struct step *step, struct gpu_stream *stream);
void launch_bounds(const struct step *step, struct gpu_stream *stream);

/* Queues a kernel, which the card may start while the one before it in the stream still runs. */
template <typename... Arguments>
static void launch(void (*kernel)(Arguments...), struct launch_shape shape, Arguments... arguments)
{
    static_assert(sizeof...(Arguments) <= MAX_ARGUMENTS &&
                  (sizeof(Arguments) + ...) <= MAX_ARGUMENT_BYTES);
    const struct bytes values[] = {{(const uint8_t *)&arguments, sizeof arguments}...};
    gpu_stream_launch((const void *)kernel, &shape, values, (int)sizeof...(Arguments));
}

/* Every kernel calls this before it touches global memory: it waits for that earlier one. */
DEVICE void follow_previous_kernel(void)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

/*
 * A block for each tile. Rows of tiles go on in z where y would overflow, so some blocks may lie
 * wholly below the image.
 */
static inline dim3 grid_of_tiles(int width, int height, int tile_width, int tile_height)
{
    const int rows = divide_up(height, tile_height);
    const int layers = divide_up(rows, 65535);
    return dim3(divide_up(width, tile_width), divide_up(rows, layers), layers);
}

DEVICE int tile_left(int tile_width)
{
    return (int)blockIdx.x * tile_width;
}

DEVICE int tile_top(int tile_height)
{
    return (int)(blockIdx.z * gridDim.y + blockIdx.y) * tile_height;
}

DEVICE int thread_in_block(void)
{
    return (int)(threadIdx.y * blockDim.x + threadIdx.x);
}

/* The same bytes as one channel, for kernels that treat all samples alike. */
PORTABLE struct image as_samples(struct image image)
{
    image.width *= image.channels;
    image.channels = 1;
    return image;
}
