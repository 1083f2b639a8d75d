/*
 * One pixel in registers, and the arithmetic that several primitives share.
 *
 * Everything in this folder gives the same bits on every back end: integers, or IEEE floats that
 * are never contracted and are summed in a stated order. Pass `channels` as a constant for speed.
 */
#pragma once

#include "ops/step.h"

/* Gray is held as three equal samples, and no alpha as 255. */
struct pixel {
    int red, green, blue, alpha;
};

PORTABLE int color_channels(int channels)
{
    return channels < 3 ? 1 : 3;
}

PORTABLE struct pixel pixel_load(const uint8_t *samples, int channels)
{
    const struct pixel pixel = {samples[0], samples[channels < 3 ? 0 : 1],
                                samples[channels < 3 ? 0 : 2],
                                channels_have_alpha(channels) ? samples[channels - 1] : 255};
    return pixel;
}

/* Storing as gray takes red: the planner has made sure that all three are equal. */
PORTABLE void pixel_store(uint8_t *samples, int channels, struct pixel pixel)
{
    samples[0] = (uint8_t)pixel.red;
    if (channels >= 3) {
        samples[1] = (uint8_t)pixel.green;
        samples[2] = (uint8_t)pixel.blue;
    }
    if (channels_have_alpha(channels))
        samples[channels - 1] = (uint8_t)pixel.alpha;
}

PORTABLE struct pixel pixel_of(struct rgba color)
{
    const struct pixel pixel = {color.red, color.green, color.blue, color.alpha};
    return pixel;
}

/* A pixel as one word, with red in its lowest byte and alpha in its highest. */
PORTABLE uint32_t pixel_pack(struct pixel pixel)
{
#ifdef __CUDA_ARCH__
    const int samples[4] = {pixel.red, pixel.green, pixel.blue, pixel.alpha};
    return pack_clamped(samples);
#else
    return (uint32_t)pixel.red | (uint32_t)pixel.green << 8 | (uint32_t)pixel.blue << 16 |
           (uint32_t)pixel.alpha << 24;
#endif
}

PORTABLE struct pixel pixel_unpack(uint32_t word)
{
    const struct pixel pixel = {word_byte(word, 0), word_byte(word, 1), word_byte(word, 2),
                                word_byte(word, 3)};
    return pixel;
}

/* BT.601, with the weights that OpenCV uses. */
PORTABLE int pixel_luma(struct pixel pixel)
{
    return (9798 * pixel.red + 19235 * pixel.green + 3735 * pixel.blue + (1 << 14)) >> 15;
}

PORTABLE int abs_int(int value)
{
    return value < 0 ? -value : value;
}

/* Rounds to the nearest. Exact from 0 to 255 * 255. */
PORTABLE int divide_by_255(int value)
{
    return ((value + 128) * 257) >> 16;
}

/* Rounds a sum of samples times integer weights back to the samples' scale. */
PORTABLE int weighted_round(int sum)
{
    return (sum + WEIGHT_ONE / 2) >> WEIGHT_BITS;
}

PORTABLE uint8_t round_byte(float value)
{
    return (uint8_t)(int)(clamp_float(value, 0.0f, 255.0f) + 0.5f);
}

/* Brings any index inside, without repeating the edge: 2 1 | 0 1 2 3 | 2 1. */
PORTABLE int reflect(int index, int length)
{
    if (index >= 0 && index < length)
        return index;
    if (length == 1)
        return 0;
    const int period = 2 * (length - 1);
    const int phase = abs_int(index) % period;
    return phase < length ? phase : period - phase;
}
