/* A tensor's elements. Both back ends make them here, so they give the same bytes. */
#pragma once

#include <string.h>

#include "codec/npy/tensor.h"

PORTABLE uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* IEEE's binary16, rounded to the nearest and at a tie to even. Not every compiler has the type. */
PORTABLE uint32_t half_bits(float value)
{
    const uint32_t sign = float_bits(value) >> 16 & 0x8000, bits = float_bits(value) & 0x7fffffff;
    if (bits >= float_bits(65536.0f))
        return sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00);
    /* A subnormal counts in 2^-24, and so do the last bits of a float just above 0.5. */
    if (bits < float_bits(1.0f / 16384))
        return sign | (float_bits((sign ? -value : value) + 0.5f) - float_bits(0.5f));
    return sign | (bits - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
}

/* The bits of an element in `channel`, whose sample has 1 for white. */
PORTABLE uint32_t tensor_element(const struct tensor *tensor, int channel, float sample)
{
    if (!tensor_has_floats(tensor))
        return (uint32_t)(clamp_float(sample, 0, 1) * (tensor->type == TENSOR_UINT8 ? 255 : 65535) +
                          0.5f);
    const float value = (sample - tensor->mean[channel]) / tensor->std[channel];
    return tensor->type == TENSOR_FLOAT16 ? half_bits(value) : float_bits(value);
}

/*
 * Which of a pixel's samples a channel of the tensor has, or -1 for an alpha that the image lacks.
 * The image of a gray tensor has been made gray by the plan.
 */
PORTABLE int tensor_source(const struct tensor *tensor, int channel, int image_channels)
{
    if (channel == 3)
        return channels_have_alpha(image_channels) ? image_channels - 1 : -1;
    if (image_channels < 3)
        return 0;
    return tensor->channels == TENSOR_BGR ? 2 - channel : channel;
}

PORTABLE uint32_t tensor_element_at(const struct tensor *tensor, struct image image, int x, int y,
                                    int channel)
{
    const int source = tensor_source(tensor, channel, image.channels);
    const float sample =
        source < 0 ? 1
                   : deep_sample(image_row(image, y), image.sample, x * image.channels + source);
    return tensor_element(tensor, channel, sample);
}
