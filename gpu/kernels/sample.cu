/*
 * STEP_PICK and STEP_WARP, which may read the source anywhere.
 *
 * A warp samples a compact patch, which touches few cache lines at any angle. The pixels then pass
 * through shared memory, to be stored as runs.
 */
#include "gpu/kernels/runs.cuh"
#include "ops/pixel/warp.h"

enum {
    PATCH_WIDTH = 8,
    TILE_WIDTH = PATCH_WIDTH * RUN,
    TILE_HEIGHT = 16,
    THREADS = PATCH_WIDTH * TILE_HEIGHT
};

template <int CHANNELS> DEVICE struct pixel pick_pixel(const struct step *step, int x, int y)
{
    const uint8_t *row = image_row(step->source, step->pick.rows[y]);
    return pixel_load(row + step->pick.columns[x] * CHANNELS, CHANNELS);
}

template <int CHANNELS, bool HAS_ALPHA>
DEVICE struct pixel warp_pixel(const struct step *step, int x, int y)
{
    const struct warp_position at = warp_locate(&step->warp, step->source, x, y);
    return warp_sample(&step->warp, step->source, CHANNELS, at, HAS_ALPHA);
}

template <struct pixel SAMPLE(const struct step *, int, int)>
KERNEL(THREADS)
sample_kernel(CONSTANT struct step step)
{
    __shared__ __align__(16) uint32_t tile[TILE_HEIGHT][TILE_WIDTH + PATCH_WIDTH];
    uint32_t *row = tile[threadIdx.y];
    const int left = tile_left(TILE_WIDTH);
    const int y = tile_top(TILE_HEIGHT) + (int)threadIdx.y;

#pragma unroll 2
    for (int i = 0; i < RUN; i++) {
        const int column = i * PATCH_WIDTH + (int)threadIdx.x;
        const int x = min_int(left + column, step.target.width - 1);
        row[column] = pixel_pack(SAMPLE(&step, x, min_int(y, step.target.height - 1)));
    }
    __syncwarp();

    const int first = (int)threadIdx.x * RUN;
    if (y < step.target.height)
        store_run(step.target, left + first, y, row + first);
}

typedef void sampler(struct step step);

static void launch_sampler(sampler *kernel, const struct step *step, cudaStream_t stream)
{
    const struct image target = step->target;
    const dim3 grid = grid_of_tiles(target.width, target.height, TILE_WIDTH, TILE_HEIGHT);
    kernel<<<grid, dim3(PATCH_WIDTH, TILE_HEIGHT), 0, stream>>>(*step);
}

void launch_pick(const struct step *step, cudaStream_t stream)
{
    sampler *const kernels[] = {sample_kernel<pick_pixel<1>>, sample_kernel<pick_pixel<2>>,
                                sample_kernel<pick_pixel<3>>, sample_kernel<pick_pixel<4>>};
    launch_sampler(kernels[step->source.channels - 1], step, stream);
}

void launch_warp(const struct step *step, cudaStream_t stream)
{
    sampler *const with_alpha[] = {
        sample_kernel<warp_pixel<1, true>>, sample_kernel<warp_pixel<2, true>>,
        sample_kernel<warp_pixel<3, true>>, sample_kernel<warp_pixel<4, true>>};
    const int channels = step->source.channels;

    if (channels_have_alpha(step->target.channels))
        launch_sampler(with_alpha[channels - 1], step, stream);
    else if (channels == 1)
        launch_sampler(sample_kernel<warp_pixel<1, false>>, step, stream);
    else
        launch_sampler(sample_kernel<warp_pixel<3, false>>, step, stream);
}
