/*
 * STEP_RESAMPLE and STEP_BLUR: two passes of weighted sums, in int32 and so in any order.
 *
 * Without alpha, each pass ends in taps_byte(). With alpha, the source's pixels go through
 * taps_widen(), each pass ends in taps_wide(), and taps_narrow() makes the target's pixels.
 * A wide sample is premultiplied, in 16 bits, which keep the colour of a barely visible pixel.
 */
#pragma once

#include "ops/pixel/pixel.h"

enum {
    WIDE_MAX = 255 * 255
};

PORTABLE uint8_t taps_byte(int sum)
{
    return clamp_byte(weighted_round(sum));
}

PORTABLE uint16_t taps_wide(int sum)
{
    return (uint16_t)clamp_int(weighted_round(sum), 0, WIDE_MAX);
}

PORTABLE void taps_widen(const uint8_t *pixel, int channels, uint16_t *wide)
{
    const int alpha = pixel[channels - 1];
    UNROLLED
    for (int c = 0; c < channels - 1; c++)
        wide[c] = (uint16_t)(pixel[c] * alpha);
    wide[channels - 1] = (uint16_t)(255 * alpha);
}

PORTABLE void taps_narrow(const uint16_t *wide, int channels, uint8_t *pixel)
{
    const int alpha = wide[channels - 1];
    const float scale = 255.0f / (float)max_int(alpha, 1);
    UNROLLED
    for (int c = 0; c < channels - 1; c++)
        pixel[c] = (uint8_t)(int)((float)min_int(wide[c], alpha) * scale + 0.5f);
    pixel[channels - 1] = (uint8_t)divide_by_255(alpha);
}
