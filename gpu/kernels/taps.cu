/* STEP_RESAMPLE and STEP_BLUR for any image and any number of taps, a pass at a time. */
#include "gpu/kernels/taps.cuh"

#include <type_traits>

#include "ops/pixel/taps.h"

enum {
    ROWS = 4,
    THREADS = ROWS * WARP,
    /* Shrinking by much, neighbouring outputs read far apart. So a team of lanes shares each. */
    MANY_TAPS = 48,
    TEAM = 16
};

/* A pixel between the passes. With alpha, it is aligned to move in one access. */
template <int CHANNELS> struct alignas(CHANNELS % 2 ? 1 : 2 * CHANNELS) between {
    std::conditional_t<CHANNELS % 2, uint8_t, uint16_t> samples[CHANNELS];
};

template <int CHANNELS> DEVICE between<CHANNELS> from_source(const uint8_t *samples)
{
    between<CHANNELS> pixel;
    if constexpr (CHANNELS % 2)
        pixel = *(const between<CHANNELS> *)samples;
    else
        taps_widen(samples, CHANNELS, pixel.samples);
    return pixel;
}

template <int CHANNELS> DEVICE void to_target(between<CHANNELS> pixel, uint8_t *samples)
{
    if constexpr (CHANNELS % 2)
        *(between<CHANNELS> *)samples = pixel;
    else
        taps_narrow(pixel.samples, CHANNELS, samples);
}

/* One output of a pass, by LANES lanes. `input` gives the pixel at an index below `length`. */
template <int CHANNELS, int LANES = 1, typename Input>
DEVICE between<CHANNELS> weigh(struct taps taps, int output, int length, Input input)
{
    const int start = taps_start(taps, output);
    const int16_t *weights = taps_weights(taps, output);
    const int lane = (int)(threadIdx.x % LANES);
    int sums[CHANNELS] = {};
    const auto add = [&](int k, int index) {
        const between<CHANNELS> pixel = input(index);
        UNROLLED
        for (int c = 0; c < CHANNELS; c++)
            sums[c] += weights[k] * pixel.samples[c];
    };

    if (start >= 0 && start + taps.count <= length) {
#pragma unroll 4
        for (int k = lane; k < taps.count; k += LANES)
            add(k, start + k);
    } else {
#pragma unroll 1
        for (int k = lane; k < taps.count; k += LANES)
            add(k, reflect(start + k, length));
    }

    between<CHANNELS> result;
    UNROLLED
    for (int c = 0; c < CHANNELS; c++) {
        UNROLLED
        for (int distance = 1; distance < LANES; distance *= 2)
            sums[c] += __shfl_xor_sync(ALL_LANES, sums[c], distance);
        result.samples[c] = CHANNELS % 2 ? taps_byte(sums[c]) : taps_wide(sums[c]);
    }
    return result;
}

template <int CHANNELS, int LANES>
KERNEL(THREADS)
across_kernel(struct image source, struct image middle, struct taps taps)
{
    follow_previous_kernel();
    const int x = min_int(tile_left(WARP / LANES) + (int)(threadIdx.x / LANES), middle.width - 1);
    const int y = tile_top(ROWS) + (int)threadIdx.y;
    if (y >= middle.height)
        return;
    const uint8_t *row = image_row(source, y);
    const auto input = [=](int i) { return from_source<CHANNELS>(row + (size_t)i * CHANNELS); };
    /* Lanes that share an output store the same value. */
    ((between<CHANNELS> *)image_row(middle, y))[x] =
        weigh<CHANNELS, LANES>(taps, x, source.width, input);
}

template <int CHANNELS>
KERNEL(THREADS)
down_kernel(struct image middle, struct image target, struct taps taps)
{
    follow_previous_kernel();
    const int x = tile_left(WARP) + (int)threadIdx.x;
    const int y = tile_top(ROWS) + (int)threadIdx.y;
    if (x >= target.width || y >= target.height)
        return;
    const auto input = [=](int i) { return ((const between<CHANNELS> *)image_row(middle, i))[x]; };
    to_target(weigh<CHANNELS>(taps, y, middle.height, input), image_row(target, y) + x * CHANNELS);
}

template <int CHANNELS>
static void launch_passes(const struct passes *passes, struct image middle,
                          struct gpu_stream *stream)
{
    const dim3 block(WARP, ROWS);
    const bool teams = !taps_are_uniform(passes->across) && passes->across.count >= MANY_TAPS;
    const dim3 across =
        grid_of_tiles(middle.width, middle.height, teams ? WARP / TEAM : WARP, ROWS);
    const dim3 down = grid_of_tiles(middle.width, passes->target.height, WARP, ROWS);
    launch(teams ? across_kernel<CHANNELS, TEAM> : across_kernel<CHANNELS, 1>,
           {across, block, 0, stream}, passes->source, middle, passes->across);
    launch(down_kernel<CHANNELS>, {down, block, 0, stream}, middle, passes->target, passes->down);
}

static struct passes passes_of(const struct step *step)
{
    if (step->kind == STEP_RESAMPLE)
        return {step->source, step->target, step->resample.across, step->resample.down};
    const struct taps taps = {NULL, step->blur.weights, 2 * step->blur.radius + 1, 1};
    return {step->source, step->target, taps, taps};
}

void launch_taps(const struct step *step, struct gpu_stream *stream)
{
    const struct passes passes = passes_of(step);
    if (launch_tensor_taps(&passes, stream))
        return;
    const struct image middle = image_at(step->scratch, step_between_passes(step));
    FOR_CHANNELS(step->source.channels, launch_passes)(&passes, middle, stream);
}
