/*
 * STEP_PICK and STEP_WARP, which may read the source anywhere.
 *
 * A warp samples a patch of two rows, which touches few cache lines and banks at any angle. The
 * pixels then pass through shared memory, to be stored as runs.
 */
#include "gpu/kernels/runs.cuh"
#include "ops/pixel/warp.h"

enum {
    PATCH_WIDTH = 16,
    PATCHES = 4, /* Side by side, for each warp. */
    TILE_WIDTH = PATCHES * PATCH_WIDTH,
    TILE_HEIGHT = 8,
    THREADS = PATCH_WIDTH * TILE_HEIGHT
};

/* Both samplers make the pixels at `columns` of row y, packed. */
template <int CHANNELS>
DEVICE void pick_pixels(const struct step *step, const int *columns, int y, uint32_t *pixels)
{
    const uint8_t *row = image_row(step->source, step->pick.rows[y]);
    UNROLLED
    for (int i = 0; i < PATCHES; i++)
        pixels[i] =
            pixel_pack(pixel_load(row + step->pick.columns[columns[i]] * CHANNELS, CHANNELS));
}

/* Whether both of a position's neighbours along an axis lie inside the source, or both outside. */
DEVICE bool both_inside(struct warp_axis axis, int length)
{
    return (unsigned)axis.index < (unsigned)length - 1;
}

DEVICE bool both_outside(struct warp_axis axis, int length)
{
    return (unsigned)(axis.index + 1) > (unsigned)length;
}

template <int CHANNELS>
DEVICE struct pixel warp_inside(struct image source, struct warp_position at, bool has_alpha)
{
    const uint8_t *first = image_row(source, at.y.index) + at.x.index * CHANNELS;
    struct pixel corners[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        corners[i] = pixel_load(first + i / 2 * source.stride + i % 2 * CHANNELS, CHANNELS);
    return warp_mix(corners, at, has_alpha);
}

template <int CHANNELS, bool HAS_ALPHA>
DEVICE void warp_pixels(const struct step *step, const int *columns, int y, uint32_t *pixels)
{
    const struct image source = step->source;
    struct warp_position at[PATCHES];
    bool inside = true, outside = true;
    UNROLLED
    for (int i = 0; i < PATCHES; i++) {
        at[i] = warp_locate(&step->warp, source, columns[i], y);
        inside &= both_inside(at[i].x, source.width) & both_inside(at[i].y, source.height);
        outside &= both_outside(at[i].x, source.width) | both_outside(at[i].y, source.height);
    }

    if (__all_sync(ALL_LANES, inside)) {
        UNROLLED
        for (int i = 0; i < PATCHES; i++)
            pixels[i] = pixel_pack(warp_inside<CHANNELS>(source, at[i], HAS_ALPHA));
    } else if (__all_sync(ALL_LANES, outside)) {
        const struct pixel color = pixel_of(step->warp.background);
        const struct pixel corners[4] = {color, color, color, color};
        UNROLLED
        for (int i = 0; i < PATCHES; i++)
            pixels[i] = pixel_pack(warp_mix(corners, {}, HAS_ALPHA));
    } else {
        UNROLLED
        for (int i = 0; i < PATCHES; i++)
            pixels[i] = pixel_pack(warp_sample(&step->warp, source, CHANNELS, at[i], HAS_ALPHA));
    }
}

template <void SAMPLE(const struct step *, const int *, int, uint32_t *)>
KERNEL(THREADS)
sample_kernel(CONSTANT struct step step)
{
    __shared__ __align__(16) uint32_t tile[TILE_HEIGHT][TILE_WIDTH + PATCH_WIDTH];
    follow_previous_kernel();
    const int left = tile_left(TILE_WIDTH), top = tile_top(TILE_HEIGHT);

    int columns[PATCHES];
    uint32_t pixels[PATCHES];
    UNROLLED
    for (int i = 0; i < PATCHES; i++)
        columns[i] = min_int(left + i * PATCH_WIDTH + (int)threadIdx.x, step.target.width - 1);
    SAMPLE(&step, columns, min_int(top + (int)threadIdx.y, step.target.height - 1), pixels);
    UNROLLED
    for (int i = 0; i < PATCHES; i++)
        tile[threadIdx.y][i * PATCH_WIDTH + threadIdx.x] = pixels[i];
    __syncthreads();

    const unsigned first = thread_in_block() * RUN;
    const int row = (int)(first / TILE_WIDTH), column = (int)(first % TILE_WIDTH);
    if (row < TILE_HEIGHT && top + row < step.target.height)
        store_run(step.target, left + column, top + row, &tile[row][column]);
}

typedef void sampler(struct step step);

static void launch_sampler(sampler *kernel, const struct step *step, struct gpu_stream *stream)
{
    const struct image target = step->target;
    const dim3 grid = grid_of_tiles(target.width, target.height, TILE_WIDTH, TILE_HEIGHT);
    launch(kernel, {grid, dim3(PATCH_WIDTH, TILE_HEIGHT), 0, stream}, *step);
}

void launch_pick(const struct step *step, struct gpu_stream *stream)
{
    sampler *const kernels[] = {sample_kernel<pick_pixels<1>>, sample_kernel<pick_pixels<2>>,
                                sample_kernel<pick_pixels<3>>, sample_kernel<pick_pixels<4>>};
    launch_sampler(kernels[step->source.channels - 1], step, stream);
}

void launch_warp(const struct step *step, struct gpu_stream *stream)
{
    sampler *const with_alpha[] = {
        sample_kernel<warp_pixels<1, true>>, sample_kernel<warp_pixels<2, true>>,
        sample_kernel<warp_pixels<3, true>>, sample_kernel<warp_pixels<4, true>>};
    const int channels = step->source.channels;

    if (channels_have_alpha(step->target.channels))
        launch_sampler(with_alpha[channels - 1], step, stream);
    else if (channels == 1)
        launch_sampler(sample_kernel<warp_pixels<1, false>>, step, stream);
    else
        launch_sampler(sample_kernel<warp_pixels<3, false>>, step, stream);
}
