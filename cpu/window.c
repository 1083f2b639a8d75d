/* STEP_CONVOLVE and STEP_BILATERAL. A block of pixels takes each tap together. */
#include "ops/pixel/window.h"

#include <math.h>

#include "cpu/tile.h"

enum {
    BLOCK = TILE_BLOCK
};

/* A tile with each channel apart, as floats. */
struct float_tile {
    const float *samples;
    int stride;
    int plane; /* From one channel to the next. */
};

struct block_sums {
    float color[3][BLOCK];
    float weight[BLOCK];
};

PORTABLE struct float_tile split(const struct tile *tile, int channels)
{
    const uint8_t *restrict from = tile->pixels;
    float *restrict to = tile->room;
    const int plane = (int)tile->size / channels;
    for (int i = 0; i < plane; i++) {
        for (int c = 0; c < channels; c++)
            to[c * plane + i] = from[i * channels + c];
    }
    return (struct float_tile){to, tile->stride / channels, plane};
}

PORTABLE void get_pixel(const float *at, int plane, float *pixel, int channels)
{
    for (int c = 0; c < channels; c++)
        pixel[c] = at[c * plane];
}

PORTABLE struct window_sum get_sum(const struct block_sums *sums, int x)
{
    return (struct window_sum){{sums->color[0][x], sums->color[1][x], sums->color[2][x]},
                               sums->weight[x]};
}

PORTABLE void add_tap(enum step_kind kind, float falloff, struct block_sums *restrict sums,
                      float weight, const float *centers, const float *neighbors, int plane,
                      int channels)
{
    for (int x = 0; x < BLOCK; x++) {
        float center[4] = {0}, neighbor[4] = {0};
        get_pixel(centers + x, plane, center, channels);
        get_pixel(neighbors + x, plane, neighbor, channels);
        struct window_sum sum = get_sum(sums, x);
        if (kind == STEP_CONVOLVE) {
            convolve_add(&sum, weight, center, neighbor, channels);
        } else {
            float difference = fabsf(center[0] - neighbor[0]);
            for (int c = 1; c < color_channels(channels); c++)
                difference += fabsf(center[c] - neighbor[c]);
            bilateral_add(&sum, weight, bilateral_falloff(difference, falloff), neighbor, channels);
            sums->weight[x] = sum.weight;
        }
        for (int c = 0; c < color_channels(channels); c++)
            sums->color[c][x] = sum.color[c];
    }
}

/* `corner` is the top left of the first pixel's square. */
PORTABLE void filter_block(enum step_kind kind, const struct step *step, struct float_tile tile,
                           const float *corner, int radius, uint8_t *restrict to, int count,
                           int channels)
{
    const float *weights =
        kind == STEP_CONVOLVE ? step->convolve.weights : step->bilateral.by_offset;
    const float *centers = corner + radius * tile.stride + radius;
    const float falloff = kind == STEP_BILATERAL ? step->bilateral.falloff : 0;
    struct block_sums sums;
    for (int x = 0; x < BLOCK; x++)
        sums.color[0][x] = sums.color[1][x] = sums.color[2][x] = sums.weight[x] = 0;
    for (int y = 0; y <= 2 * radius; y++) {
        for (int x = 0; x <= 2 * radius; x++, weights++) {
            if (*weights != 0)
                add_tap(kind, falloff, &sums, *weights, centers, corner + y * tile.stride + x,
                        tile.plane, channels);
        }
    }

    const float offset = kind == STEP_CONVOLVE ? step->convolve.offset : 0;
    for (int x = 0; x < count; x++) {
        float center[4] = {0};
        get_pixel(centers + x, tile.plane, center, channels);
        const struct window_sum sum = get_sum(&sums, x);
        if (kind == STEP_CONVOLVE)
            convolve_finish(&sum, offset, center, channels, to + x * channels);
        else
            bilateral_finish(&sum, center, channels, to + x * channels);
    }
}

PORTABLE void filter_tile(enum step_kind kind, const struct step *step, const struct tile *tile,
                          int channels)
{
    const struct float_tile floats = split(tile, channels);
    for (int x = 0; x < tile->width; x += BLOCK) {
        for (int y = 0; y < tile->height; y++)
            filter_block(kind, step, floats, floats.samples + y * floats.stride + x, tile->margin,
                         tile_target(step, tile, y) + x * channels, min_int(BLOCK, tile->width - x),
                         channels);
    }
}

VECTORIZED static void convolve_tile(const struct step *step, const struct tile *tile)
{
    WITH_CHANNELS(tile->channels, filter_tile, STEP_CONVOLVE, step, tile);
}

VECTORIZED static void bilateral_tile(const struct step *step, const struct tile *tile)
{
    WITH_CHANNELS(tile->channels, filter_tile, STEP_BILATERAL, step, tile);
}

void cpu_convolve(struct cpu_lane *lane, const struct step *step)
{
    cpu_tiles(lane, step,
              (struct tiling){step->convolve.radius, true, sizeof(float), convolve_tile});
}

void cpu_bilateral(struct cpu_lane *lane, const struct step *step)
{
    cpu_tiles(lane, step,
              (struct tiling){step->bilateral.radius, true, sizeof(float), bilateral_tile});
}
