/*
 * STEP_CONVOLVE and STEP_BILATERAL.
 *
 * A thread makes a run of pixels. It slides along each row of the window, so that a neighbour is
 * read and converted once for the whole run. A tall window is taken in bands of rows, which bounds
 * the shared memory.
 */
#include "gpu/kernels/runs.cuh"
#include "gpu/kernels/tile.cuh"
#include "ops/pixel/window.h"

enum {
    TILE_RUNS = 8,
    TILE_WIDTH = TILE_RUNS * RUN,
    TILE_HEIGHT = TILE_THREADS / TILE_RUNS,
    BAND = 25,
    /* In gray, each lane has `by_difference` in a bank of its own: a row of them for each level. */
    GRAY_LEVEL_BYTES = WARP * sizeof(float)
};

struct window {
    const float *weights;
    int radius;
    int band;
    int margin; /* Bytes on each side of the tile. */
};

struct neighbor {
    float samples[4];
    uint32_t color; /* What difference_weight() compares. */
};

/* Byte i of a word as a float. Placing it in the mantissa of 2^23 is faster than converting it. */
DEVICE float float_of(uint32_t word, int i)
{
    return __uint_as_float(__byte_perm(0x4b000000, word, 0x3004 + i)) - 0x1p23f;
}

template <int CHANNELS> DEVICE struct neighbor neighbor_at(const uint8_t *samples)
{
    struct neighbor neighbor;
    UNROLLED
    for (int c = 0; c < CHANNELS; c++)
        neighbor.samples[c] = float_of(samples[c], 0);
    if constexpr (CHANNELS < 3)
        neighbor.color = samples[0] * GRAY_LEVEL_BYTES;
    else
        neighbor.color = samples[0] | samples[1] << 8 | samples[2] << 16;
    return neighbor;
}

/* An odd multiple of 16 bytes spreads a warp's rows over the banks. */
PORTABLE int tile_pitch(struct window window, int channels)
{
    return TILE_WIDTH * channels + 2 * window.margin + 16;
}

PORTABLE int difference_bytes(enum step_kind kind, int channels)
{
    if (kind != STEP_BILATERAL)
        return 0;
    return channels < 3 ? 256 * GRAY_LEVEL_BYTES : 3 * 256 * sizeof(float);
}

template <int CHANNELS> DEVICE void load_differences(float *to, const float *by_difference)
{
    if constexpr (CHANNELS < 3) {
#pragma unroll 4
        for (int i = thread_in_block(); i < 256 * WARP / 4; i += TILE_THREADS) {
            const float weight = by_difference[i / (WARP / 4)];
            ((float4 *)to)[i] = make_float4(weight, weight, weight, weight);
        }
    } else {
        for (int i = thread_in_block(); i <= 3 * 255; i += TILE_THREADS)
            to[i] = by_difference[i];
    }
}

/* The index is the sum of the colour channels' absolute differences, in one instruction. */
template <int CHANNELS>
DEVICE float difference_weight(const float *by_difference, uint32_t center, uint32_t neighbor)
{
    if (CHANNELS >= 3)
        return by_difference[__vsadu4(center, neighbor)];
    const unsigned bank = (unsigned)thread_in_block() % WARP * sizeof(float);
    return *(const float *)((const char *)by_difference + __usad(center, neighbor, bank));
}

/* `pixels` begin at the first output's first tap. `near` is a ring of the neighbours at one tap. */
template <enum step_kind KIND, int CHANNELS>
DEVICE void add_taps(struct window_sum *sums, const struct neighbor *centers, const uint8_t *pixels,
                     const float *weights, int count, const float *by_difference)
{
    struct neighbor near[RUN];
    UNROLLED
    for (int i = 0; i < RUN - 1; i++)
        near[i] = neighbor_at<CHANNELS>(pixels + i * CHANNELS);

#pragma unroll 1
    for (; count > 0; count -= RUN, pixels += RUN * CHANNELS, weights += RUN) {
        UNROLLED
        for (int k = 0; k < RUN; k++) {
            if (k >= count)
                return;
            const float weight = __ldg(&weights[k]);
            near[(k + RUN - 1) % RUN] = neighbor_at<CHANNELS>(pixels + (k + RUN - 1) * CHANNELS);
            UNROLLED
            for (int i = 0; i < RUN; i++) {
                const struct neighbor *center = &centers[i], *other = &near[(i + k) % RUN];
                if (KIND == STEP_CONVOLVE)
                    convolve_add(&sums[i], weight, center->samples, other->samples, CHANNELS);
                else
                    bilateral_add(
                        &sums[i], weight,
                        difference_weight<CHANNELS>(by_difference, center->color, other->color),
                        other->samples, CHANNELS);
            }
        }
    }
}

/* How far a row of the window reaches each way. A bilateral filter's is a circle. */
template <enum step_kind KIND> DEVICE int row_reach(int radius, int dy)
{
    if (KIND == STEP_CONVOLVE)
        return radius;
    const float square = (float)(radius * radius - dy * dy) + 0.5f;
    return (int)(square * rsqrtf(square));
}

template <enum step_kind KIND, int CHANNELS>
DEVICE void store_sums(const struct step *step, int x, int y, const struct window_sum *sums,
                       const struct neighbor *centers)
{
    uint32_t run[RUN];
    UNROLLED
    for (int i = 0; i < RUN; i++) {
        uint8_t result[CHANNELS];
        if (KIND == STEP_CONVOLVE)
            convolve_finish(&sums[i], step->convolve.offset, centers[i].samples, CHANNELS, result);
        else
            bilateral_finish(&sums[i], centers[i].samples, CHANNELS, result);
        run[i] = pixel_pack(pixel_load(result, CHANNELS));
    }
    store_run_as<CHANNELS>(step->target, x, y, run);
}

template <enum step_kind KIND, int CHANNELS>
KERNEL(TILE_THREADS, 4)
window_kernel(CONSTANT struct step step, CONSTANT struct window window)
{
    extern __shared__ uint4 shared[];
    follow_previous_kernel();
    float *by_difference = (float *)shared;
    const int radius = window.radius;
    const int left = tile_left(TILE_WIDTH), top = tile_top(TILE_HEIGHT);
    const int x = left + (int)threadIdx.x * RUN, y = top + (int)threadIdx.y;
    if (KIND == STEP_BILATERAL)
        load_differences<CHANNELS>(by_difference, step.bilateral.by_difference);

    uint32_t own[RUN];
    load_run_as<CHANNELS>(step.source, x, min_int(y, step.source.height - 1), own);
    struct neighbor centers[RUN];
    UNROLLED
    for (int i = 0; i < RUN; i++) {
        uint8_t samples[CHANNELS];
        pixel_store(samples, CHANNELS, pixel_unpack(own[i]));
        centers[i] = neighbor_at<CHANNELS>(samples);
    }

    struct window_sum sums[RUN] = {};
    for (int first = -radius; first <= radius; first += window.band) {
        const int rows = min_int(window.band, radius + 1 - first);
        const struct tile tile = {(uint32_t *)shared + difference_bytes(KIND, CHANNELS) / 4,
                                  tile_pitch(window, CHANNELS), TILE_HEIGHT + rows - 1};
        __syncthreads();
        tile_load(tile, step.source, left * CHANNELS - window.margin, top + first, radius,
                  BORDER_REFLECT);

#pragma unroll 1
        for (int row = 0; row < rows; row++) {
            const int dy = first + row, reach = row_reach<KIND>(radius, dy);
            const uint8_t *pixels =
                (const uint8_t *)tile_row(tile, (int)threadIdx.y + row) + window.margin;
            add_taps<KIND, CHANNELS>(sums, centers, pixels + (x - left - reach) * CHANNELS,
                                     window.weights + (radius + dy) * (2 * radius + 1) + radius -
                                         reach,
                                     2 * reach + 1, by_difference);
        }
    }

    if (x < step.target.width && y < step.target.height)
        store_sums<KIND, CHANNELS>(&step, x, y, sums, centers);
}

template <enum step_kind KIND>
static void launch_kind(const struct step *step, const float *weights, int radius,
                        struct gpu_stream *stream)
{
    void (*const kernels[])(struct step,
                            struct window) = {window_kernel<KIND, 1>, window_kernel<KIND, 2>,
                                              window_kernel<KIND, 3>, window_kernel<KIND, 4>};
    const struct image target = step->target;
    const struct window window = {weights, radius, min_int(2 * radius + 1, BAND),
                                  (int)align_up(radius * target.channels, 16)};
    const dim3 grid = grid_of_tiles(target.width, target.height, TILE_WIDTH, TILE_HEIGHT);
    const size_t bytes = difference_bytes(KIND, target.channels) +
                         (TILE_HEIGHT + window.band - 1) * tile_pitch(window, target.channels);
    launch(kernels[target.channels - 1], {grid, dim3(TILE_RUNS, TILE_HEIGHT), bytes, stream}, *step,
           window);
}

/* The commonest kernel, on an image without alpha: there every sample is treated alike. */
template <int STACK>
KERNEL(TILE_THREADS)
convolve_3x3_kernel(struct image source, struct image target, struct convolve convolve)
{
    follow_previous_kernel();
    float weights[9];
    UNROLLED
    for (int k = 0; k < 9; k++)
        weights[k] = convolve.weights[k];
    const struct tile tile =
        stack_tile_load<STACK, 1>(source, tile_left(STACK_TILE_BYTES), BORDER_REFLECT);

    uint32_t words[STACK];
    UNROLLED
    for (int row = 0; row < STACK; row++) {
        int results[4];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            struct window_sum sum = {};
            UNROLLED
            for (int k = 0; k < 9; k++) {
                const float sample = float_of(
                    word_at(tile_row(tile, row + k / 3 - 1), (k % 3 - 1) * source.channels), i);
                convolve_add(&sum, weights[k], NULL, &sample, 1);
            }
            /* With the packing, this is round_byte(). */
            results[i] = __float2int_rz(sum.color[0] + convolve.offset + 0.5f);
        }
        words[row] = pack_clamped(results);
    }
    stack_store<STACK>(target, words);
}

void launch_window(const struct step *step, struct gpu_stream *stream)
{
    const struct convolve convolve = step->convolve;
    if (step->kind == STEP_BILATERAL)
        launch_kind<STEP_BILATERAL>(step, step->bilateral.by_offset, step->bilateral.radius,
                                    stream);
    else if (convolve.radius == 1 && !channels_have_alpha(step->source.channels))
        launch_stacks(convolve_3x3_kernel<SHORT_STACK>, convolve_3x3_kernel<TALL_STACK>, step,
                      stream, convolve);
    else
        launch_kind<STEP_CONVOLVE>(step, convolve.weights, convolve.radius, stream);
}
