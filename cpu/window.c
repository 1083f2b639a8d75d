/* STEP_CONVOLVE and STEP_BILATERAL. Each tap is applied to a whole block of pixels at once. */
#include "ops/pixel/window.h"

#include <math.h>

#include "cpu/vector_paths.h"

enum {
    BLOCK = TILE_BLOCK
};

/* A tile with each channel apart, as floats. */
struct float_tile {
    const float *samples;
    int stride;
    int next;  /* From one pixel to the next. */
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
    return (struct float_tile){to, tile->stride / channels, tile->channels / channels, plane};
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

PORTABLE void finish_block(enum step_kind kind, const struct step *step,
                           const struct block_sums *sums, const float *centers, int plane,
                           uint8_t *restrict to, int count, int channels)
{
    const float offset = kind == STEP_CONVOLVE ? step->convolve.offset : 0;
    for (int x = 0; x < count; x++) {
        float center[4] = {0};
        get_pixel(centers + x, plane, center, channels);
        const struct window_sum sum = get_sum(sums, x);
        if (kind == STEP_CONVOLVE)
            convolve_finish(&sum, offset, center, channels, to + x * channels);
        else
            bilateral_finish(&sum, center, channels, to + x * channels);
    }
}

/* `corner` is the top left of the first pixel's square. */
PORTABLE void filter_block(enum step_kind kind, const struct step *step, struct float_tile tile,
                           const float *corner, int radius, uint8_t *restrict to, int count,
                           int channels)
{
    const float *weights =
        kind == STEP_CONVOLVE ? step->convolve.weights : step->bilateral.by_offset;
    const float *centers = corner + radius * (tile.stride + tile.next);
    const float falloff = kind == STEP_BILATERAL ? step->bilateral.falloff : 0;
    struct block_sums sums;
    for (int x = 0; x < BLOCK; x++)
        sums.color[0][x] = sums.color[1][x] = sums.color[2][x] = sums.weight[x] = 0;
    for (int y = 0; y <= 2 * radius; y++) {
        for (int x = 0; x <= 2 * radius; x++, weights++) {
            if (*weights != 0)
                add_tap(kind, falloff, &sums, *weights, centers,
                        corner + y * tile.stride + x * tile.next, tile.plane, channels);
        }
    }
    finish_block(kind, step, &sums, centers, tile.plane, to, count, channels);
}

PORTABLE void filter_tile(enum step_kind kind, const struct step *step, const struct tile *tile,
                          int channels)
{
    const struct float_tile floats = split(tile, channels);
    const int width = tile->width * floats.next;
    for (int x = 0; x < width; x += BLOCK) {
        for (int y = 0; y < tile->height; y++)
            filter_block(kind, step, floats, floats.samples + y * floats.stride + x, tile->margin,
                         tile_target(step, tile, y) + x * channels, min_int(BLOCK, width - x),
                         channels);
    }
}

VECTORIZED static void convolve_tile(const struct step *step, const struct tile *tile)
{
    /* Without alpha the channels do not mix, so each sample can count as a gray pixel. */
    WITH_CHANNELS(channels_have_alpha(tile->channels) ? tile->channels : 1, filter_tile,
                  STEP_CONVOLVE, step, tile);
}

/* Small whole numbers, as most kernels are, give the same sums in int16 as in floats. */
static bool fits_int16(const struct convolve *convolve)
{
    const int side = 2 * convolve->radius + 1;
    float most = fabsf(convolve->offset);
    bool whole = convolve->offset == floorf(convolve->offset);
    for (int i = 0; i < side * side; i++) {
        most += 255 * fabsf(convolve->weights[i]);
        whole &= convolve->weights[i] == floorf(convolve->weights[i]);
    }
    return whole && most <= INT16_MAX;
}

/* For images without alpha. */
VECTORIZED static void convolve_tile_in_int16(const struct step *step, const struct tile *tile)
{
    const int side = 2 * tile->margin + 1, count = tile->width * tile->channels;
    const int16_t offset = (int16_t)step->convolve.offset;
    int16_t sums[3 * TILE_WIDTH];
    for (int y = 0; y < tile->height; y++) {
        for (int i = 0; i < count; i++)
            sums[i] = offset;
        for (int k = 0; k < side * side; k++) {
            const int16_t weight = (int16_t)step->convolve.weights[k];
            const uint8_t *row =
                tile->pixels + (y + k / side) * tile->stride + k % side * tile->channels;
            for (int i = 0; weight != 0 && i < count; i++)
                sums[i] = (int16_t)(sums[i] + weight * row[i]);
        }
        uint8_t *to = tile_target(step, tile, y);
        for (int i = 0; i < count; i++)
            to[i] = clamp_byte(sums[i]);
    }
}

VECTORIZED void bilateral_portable(const struct step *step, const struct tile *tile)
{
    WITH_CHANNELS(tile->channels, filter_tile, STEP_BILATERAL, step, tile);
}

#ifdef __x86_64__

/*
 * With AVX-512's byte permutes, gray's 256 weights fit in registers, and looking them up takes half
 * the instructions of computing them. The sums are bilateral_add()'s, in the same order.
 */

/* For each byte of a float, that byte of all the weights. */
struct weight_bytes {
    __m512i of[4][4];
};

VBMI static void look_up_block(const struct weight_bytes *table, __m512i differences,
                               __m512 *weights)
{
    /* Unpacking works within 128 bits, so first put the pixels where it takes them from. */
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i index = _mm512_permutexvar_epi32(order, differences);
    const bool all_small = _mm512_movepi8_mask(index) == 0;
    __m512i bytes[4];
    for (int i = 0; i < 4; i++)
        bytes[i] = all_small ? _mm512_permutex2var_epi8(table->of[i][0], index, table->of[i][1])
                             : look_up_vector(table->of[i], index);
    const __m512i low[2] = {_mm512_unpacklo_epi8(bytes[0], bytes[1]),
                            _mm512_unpackhi_epi8(bytes[0], bytes[1])};
    const __m512i high[2] = {_mm512_unpacklo_epi8(bytes[2], bytes[3]),
                             _mm512_unpackhi_epi8(bytes[2], bytes[3])};
    for (int i = 0; i < 2; i++) {
        weights[2 * i] = _mm512_castsi512_ps(_mm512_unpacklo_epi16(low[i], high[i]));
        weights[2 * i + 1] = _mm512_castsi512_ps(_mm512_unpackhi_epi16(low[i], high[i]));
    }
}

/* `corner` indexes the top left of the first pixel's square, among the tile's bytes and floats. */
VBMI static void gray_block(const struct bilateral *bilateral, const struct weight_bytes *table,
                            const struct tile *tile, int corner, struct block_sums *result)
{
    const int radius = bilateral->radius;
    const float *floats = tile->room, *by_offset = bilateral->by_offset;
    const __m512i centers =
        _mm512_loadu_si512(tile->pixels + corner + radius * tile->stride + radius);
    __m512 sums[4] = {0}, totals[4] = {0};
    for (int y = 0; y <= 2 * radius; y++) {
        for (int x = 0, at = corner + y * tile->stride; x <= 2 * radius; x++, at++, by_offset++) {
            if (*by_offset == 0)
                continue;
            const __m512i others = _mm512_loadu_si512(tile->pixels + at);
            __m512 weights[4];
            look_up_block(table,
                          _mm512_subs_epu8(centers, others) | _mm512_subs_epu8(others, centers),
                          weights);
            for (int i = 0; i < 4; i++) {
                const __m512 weight = *by_offset * weights[i];
                totals[i] += weight;
                sums[i] += weight * _mm512_loadu_ps(floats + at + 16 * i);
            }
        }
    }
    for (int i = 0; i < 4; i++) {
        _mm512_storeu_ps(result->color[0] + 16 * i, sums[i]);
        _mm512_storeu_ps(result->weight + 16 * i, totals[i]);
    }
}

VBMI void gray_bilateral_vbmi(const struct step *step, const struct tile *tile)
{
    struct weight_bytes table;
    for (int i = 0; i < 4 * 256; i++)
        ((uint8_t *)table.of[i % 4])[i / 4] = ((const uint8_t *)step->bilateral.by_difference)[i];

    const struct float_tile floats = split(tile, 1);
    struct block_sums sums = {0};
    for (int x = 0; x < tile->width; x += BLOCK) {
        for (int y = 0; y < tile->height; y++) {
            gray_block(&step->bilateral, &table, tile, y * tile->stride + x, &sums);
            finish_block(STEP_BILATERAL, step, &sums,
                         floats.samples + (y + tile->margin) * tile->stride + x + tile->margin, 0,
                         tile_target(step, tile, y) + x, min_int(BLOCK, tile->width - x), 1);
        }
    }
}

#endif

void cpu_convolve(struct cpu_lane *lane, const struct step *step)
{
    struct tiling tiling = {step->convolve.radius, true, sizeof(float), 0, convolve_tile, true};
    if (!channels_have_alpha(step->source.channels) && fits_int16(&step->convolve))
        tiling.filter = convolve_tile_in_int16;
    cpu_tiles(lane, step, tiling);
}

void cpu_bilateral(struct cpu_lane *lane, const struct step *step)
{
    tile_filter *filter =
        step->source.channels == 1 ? fastest_paths()->gray_bilateral : bilateral_portable;
    cpu_tiles(lane, step,
              (struct tiling){step->bilateral.radius, true, sizeof(float), 0, filter, true});
}
