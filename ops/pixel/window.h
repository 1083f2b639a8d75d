/*
 * STEP_CONVOLVE and STEP_BILATERAL: sums of floats over a square around each pixel.
 *
 * A sum starts as all zero and takes the square by rows, from the top left. A tap of weight 0 may
 * be skipped. Pixels are passed as floats, so that a back end converts each only once. Both filters
 * keep the centre's alpha.
 */
#pragma once

#include <string.h>

#include "ops/pixel/pixel.h"

struct window_sum {
    float color[3];
    float weight;
};

/*
 * A kernel may sum to 0, so it cannot be normalised by alpha. Instead each neighbour is first
 * composited over the centre's colour.
 */
PORTABLE void convolve_add(struct window_sum *sum, float weight, const float *center,
                           const float *neighbor, int channels)
{
    UNROLLED
    for (int c = 0; c < color_channels(channels); c++) {
        float sample = neighbor[c];
        if (channels_have_alpha(channels))
            sample += (center[c] - sample) * ((255.0f - neighbor[channels - 1]) * (1.0f / 255));
        sum->color[c] += weight * sample;
    }
}

PORTABLE void convolve_finish(const struct window_sum *sum, float offset, const float *center,
                              int channels, uint8_t *result)
{
    UNROLLED
    for (int c = 0; c < color_channels(channels); c++)
        result[c] = round_byte(sum->color[c] + offset);
    if (channels_have_alpha(channels))
        result[channels - 1] = (uint8_t)(int)center[channels - 1];
}

/*
 * 2 to the power of `falloff` times the squared difference, to float precision, but never so
 * small as to make a slow subnormal. SIMD code computes this faster than it looks it up.
 */
PORTABLE float bilateral_falloff(float difference, float falloff)
{
    const float unbounded = difference * difference * falloff;
    const float exponent = unbounded > -60.0f ? unbounded : -60.0f;
    /* Adding this rounds to a whole number, and leaves that in the low bits. */
    const float rounder = 12582912.0f;
    const float whole = exponent + rounder;
    const float rest = exponent - (whole - rounder);
    const float high_terms = 0.055507338f + rest * (0.00967151833f + rest * 0.00132647234f);
    float power = 1.0f + rest * (0.693146978f + rest * (0.24022242f + rest * high_terms));

    uint32_t whole_bits, power_bits;
    memcpy(&whole_bits, &whole, sizeof whole);
    memcpy(&power_bits, &power, sizeof power);
    power_bits += whole_bits << 23;
    memcpy(&power, &power_bits, sizeof power);
    return power;
}

PORTABLE void bilateral_add(struct window_sum *sum, float by_offset, float by_difference,
                            const float *neighbor, int channels)
{
    float weight = by_offset * by_difference;
    if (channels_have_alpha(channels))
        weight *= neighbor[channels - 1];
    sum->weight += weight;
    UNROLLED
    for (int c = 0; c < color_channels(channels); c++)
        sum->color[c] += weight * neighbor[c];
}

PORTABLE void bilateral_finish(const struct window_sum *sum, const float *center, int channels,
                               uint8_t *result)
{
    UNROLLED
    for (int c = 0; c < color_channels(channels); c++)
        result[c] = round_byte(sum->weight > 0.0f ? sum->color[c] / sum->weight : center[c]);
    if (channels_have_alpha(channels))
        result[channels - 1] = (uint8_t)(int)center[channels - 1];
}
