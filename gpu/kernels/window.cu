/*
 * STEP_CONVOLVE and STEP_BILATERAL.
 *
 * A thread makes a run of pixels, and slides along each row of the window four taps at a time, so
 * that a neighbour is read and converted once for the whole run. A tall window is taken in bands
 * of rows, which bounds the shared memory.
 */
#include "gpu/kernels/runs.cuh"
#include "gpu/kernels/tile.cuh"
#include "ops/pixel/window.h"

enum {
    TILE_RUNS = 8,
    TILE_WIDTH = TILE_RUNS * RUN,
    TILE_HEIGHT = TILE_THREADS / TILE_RUNS,
    QUAD = 4,
    BAND = 25,
    MAX_DIFFERENCES = 3 * 255 + 1
};

struct window {
    const float *weights;
    int radius;
    int quads; /* Of taps in a row. */
    int pitch; /* Of the tile. */
    int band;
};

struct neighbor {
    float samples[4];
    uint32_t color; /* Three samples and a 0, or gray four times. */
};

/* Through the bits of 2 to the 23rd, as converting an integer is several times slower. */
DEVICE float float_of(const uint32_t *words, int index)
{
    return __uint_as_float(__byte_perm(words[index / 4], 0x4b000000, 0x7440 + index % 4)) - 0x1p23F;
}

template <int CHANNELS> DEVICE void unpack_quad(const uint32_t *words, struct neighbor *quad)
{
    UNROLLED
    for (int i = 0; i < QUAD; i++) {
        const int at = i * CHANNELS;
        UNROLLED
        for (int c = 0; c < CHANNELS; c++)
            quad[i].samples[c] = float_of(words, at + c);
        if (CHANNELS < 3)
            quad[i].color = __byte_perm(words[at / 4], 0, 0x1111 * (at % 4));
        else
            quad[i].color = __funnelshift_r(words[at / 4], words[(at + 2) / 4], 8 * at) & 0xffffff;
    }
}

/* Looks bilateral_difference() up. For gray, the instruction's sum is already a byte offset. */
template <int CHANNELS>
DEVICE float difference_weight(const float *by_difference, uint32_t center, uint32_t neighbor)
{
    const uint32_t sum = __vsadu4(center, neighbor);
    return CHANNELS < 3 ? *(const float *)((const char *)by_difference + sum) : by_difference[sum];
}

/* `words` begin at the first pixel's first tap. */
template <enum step_kind KIND, int CHANNELS>
DEVICE void add_row(struct window_sum *sums, const struct neighbor *centers, const uint32_t *words,
                    const float4 *weights, int quads, const float *by_difference)
{
    struct neighbor near[RUN + QUAD];
    UNROLLED
    for (int i = 0; i < RUN; i += QUAD, words += CHANNELS)
        unpack_quad<CHANNELS>(words, near + i);

#pragma unroll 1
    for (int quad = 0; quad < quads; quad++, words += CHANNELS) {
        const float taps[QUAD] = {weights[quad].x, weights[quad].y, weights[quad].z,
                                  weights[quad].w};
        unpack_quad<CHANNELS>(words, near + RUN);
        UNROLLED
        for (int k = 0; k < QUAD; k++) {
            if (taps[k] == 0)
                continue;
            UNROLLED
            for (int i = 0; i < RUN; i++) {
                const struct neighbor *center = &centers[i], *other = &near[i + k];
                if (KIND == STEP_CONVOLVE)
                    convolve_add(&sums[i], taps[k], center->samples, other->samples, CHANNELS);
                else
                    bilateral_add(
                        &sums[i], taps[k],
                        difference_weight<CHANNELS>(by_difference, center->color, other->color),
                        other->samples, CHANNELS);
            }
        }
        UNROLLED
        for (int i = 0; i < RUN; i++)
            near[i] = near[i + QUAD];
    }
}

/* Pads each row to whole quads. */
DEVICE void load_weights(float *weights, const struct window *window, int first_row, int rows)
{
    const int side = 2 * window->radius + 1, padded = QUAD * window->quads;
    for (int row = (int)threadIdx.y; row < rows; row += TILE_HEIGHT)
#pragma unroll 1
        for (int k = (int)threadIdx.x; k < padded; k += TILE_RUNS)
            weights[row * padded + k] =
                k < side ? window->weights[(first_row + row) * side + k] : 0;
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
KERNEL(TILE_THREADS)
window_kernel(CONSTANT struct step step, CONSTANT struct window window)
{
    extern __shared__ float4 weights[];
    __shared__ float by_difference[MAX_DIFFERENCES];
    const int left = tile_left(TILE_WIDTH);
    const int top = tile_top(TILE_HEIGHT);
    const int x = left + (int)threadIdx.x * RUN;
    const int y = top + (int)threadIdx.y;

    if (KIND == STEP_BILATERAL)
        for (int i = thread_in_block(); i <= 255 * color_channels(CHANNELS); i += TILE_THREADS)
            by_difference[i] = step.bilateral.by_difference[i];

    uint32_t own[RUN * CHANNELS / 4];
    load_words<RUN * CHANNELS / 4>(step.source, x * CHANNELS, min_int(y, step.source.height - 1),
                                   own);
    struct neighbor centers[RUN];
    UNROLLED
    for (int i = 0; i < RUN; i += QUAD)
        unpack_quad<CHANNELS>(own + i * CHANNELS / 4, centers + i);

    struct window_sum sums[RUN] = {};
    for (int first = 0; first <= 2 * window.radius; first += window.band) {
        const int rows = min_int(window.band, 2 * window.radius + 1 - first);
        const struct tile tile = {(uint32_t *)(weights + window.band * window.quads), window.pitch,
                                  TILE_HEIGHT + rows - 1};
        __syncthreads();
        load_weights((float *)weights, &window, first, rows);
        tile_load(tile, step.source, (left - window.radius) * CHANNELS, top - window.radius + first,
                  window.radius, BORDER_REFLECT);
        for (int row = 0; row < rows; row++)
            add_row<KIND, CHANNELS>(sums, centers,
                                    tile_row(tile, (int)threadIdx.y + row) +
                                        threadIdx.x * (RUN * CHANNELS / 4),
                                    weights + row * window.quads, window.quads, by_difference);
    }

    if (x < step.target.width && y < step.target.height)
        store_sums<KIND, CHANNELS>(&step, x, y, sums, centers);
}

template <enum step_kind KIND>
static void launch_kind(const struct step *step, const float *weights, int radius,
                        cudaStream_t stream)
{
    void (*const kernels[])(struct step,
                            struct window) = {window_kernel<KIND, 1>, window_kernel<KIND, 2>,
                                              window_kernel<KIND, 3>, window_kernel<KIND, 4>};
    const struct image target = step->target;
    const int side = 2 * radius + 1;
    const int quads = divide_up(side, QUAD);
    const int pitch = (int)align_up((TILE_WIDTH + QUAD * quads) * target.channels, sizeof(uint4));
    const struct window window = {weights, radius, quads, pitch, min_int(side, BAND)};

    const dim3 grid = grid_of_tiles(target.width, target.height, TILE_WIDTH, TILE_HEIGHT);
    const size_t bytes =
        window.band * quads * sizeof(float4) + (TILE_HEIGHT + window.band - 1) * pitch;
    kernels[target.channels - 1]<<<grid, dim3(TILE_RUNS, TILE_HEIGHT), bytes, stream>>>(*step,
                                                                                        window);
}

void launch_window(const struct step *step, cudaStream_t stream)
{
    if (step->kind == STEP_CONVOLVE)
        launch_kind<STEP_CONVOLVE>(step, step->convolve.weights, step->convolve.radius, stream);
    else
        launch_kind<STEP_BILATERAL>(step, step->bilateral.by_offset, step->bilateral.radius,
                                    stream);
}
