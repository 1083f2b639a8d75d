/*
 * Steps on deep images: those in which the source or the target has more than 8 bits a sample.
 *
 * This folder defines each such step as a function of one pixel's position, in floats. Both back
 * ends keep to it for each pixel (see passes.h), and so give one result. The images of one step
 * may have any sample types. Storing rounds and clips, unless the target holds floats.
 */
#pragma once

#include <string.h>

#include "ops/pixel/pixel.h"

enum {
    ALPHA = 3
};

/* Red, green, blue and alpha, with 1 for white or opaque. Gray is three equal samples. */
struct deep_pixel {
    float at[4];
};

PORTABLE const uint8_t *deep_address(struct image image, int x, int y)
{
    return image_row(image, y) + (size_t)x * shape_pixel_bytes(image_shape(image));
}

PORTABLE struct deep_pixel deep_load(struct image image, int x, int y)
{
    const uint8_t *samples = deep_address(image, x, y);
    const bool colored = image.channels >= 3;
    const float first = deep_sample(samples, image.sample, 0);
    const struct deep_pixel pixel = {{first,
                                      colored ? deep_sample(samples, image.sample, 1) : first,
                                      colored ? deep_sample(samples, image.sample, 2) : first,
                                      channels_have_alpha(image.channels)
                                          ? deep_sample(samples, image.sample, image.channels - 1)
                                          : 1.0f}};
    return pixel;
}

PORTABLE float clamp_unit(float value)
{
    return clamp_float(value, 0.0f, 1.0f);
}

PORTABLE void deep_store_sample(uint8_t *samples, enum sample_type type, int index, float value)
{
    if (type == SAMPLE_16)
        ((uint16_t *)samples)[index] = (uint16_t)(int)(clamp_unit(value) * 65535 + 0.5f);
    else if (type == SAMPLE_8)
        samples[index] = round_byte(value * 255);
    else
        ((float *)samples)[index] = value;
}

/* Storing as gray takes red, as pixel_store() does. */
PORTABLE void deep_store(struct image image, int x, int y, struct deep_pixel pixel)
{
    uint8_t *samples = (uint8_t *)deep_address(image, x, y);
    deep_store_sample(samples, image.sample, 0, pixel.at[0]);
    if (image.channels >= 3) {
        deep_store_sample(samples, image.sample, 1, pixel.at[1]);
        deep_store_sample(samples, image.sample, 2, pixel.at[2]);
    }
    if (channels_have_alpha(image.channels))
        deep_store_sample(samples, image.sample, image.channels - 1, pixel.at[ALPHA]);
}

PORTABLE struct deep_pixel deep_pixel_of(struct rgba color)
{
    const struct deep_pixel pixel = {{(float)color.red / 255, (float)color.green / 255,
                                      (float)color.blue / 255, (float)color.alpha / 255}};
    return pixel;
}

/* BT.601, in a form that leaves gray exactly as it is. */
PORTABLE float deep_luma(struct deep_pixel pixel)
{
    const float green = pixel.at[1];
    return green + 0.299f * (pixel.at[0] - green) + 0.114f * (pixel.at[2] - green);
}

PORTABLE struct deep_pixel deep_premultiply(struct deep_pixel pixel)
{
    UNROLLED
    for (int c = 0; c < 3; c++)
        pixel.at[c] *= pixel.at[ALPHA];
    return pixel;
}

/* Also clips alpha, which a filter with negative weights can take beyond its range. */
PORTABLE struct deep_pixel deep_unpremultiply(struct deep_pixel pixel)
{
    const float alpha = pixel.at[ALPHA];
    UNROLLED
    for (int c = 0; c < 3; c++)
        pixel.at[c] = alpha > 0 ? pixel.at[c] / alpha : 0.0f;
    pixel.at[ALPHA] = clamp_unit(alpha);
    return pixel;
}

PORTABLE void deep_add(struct deep_pixel *sum, float weight, struct deep_pixel pixel)
{
    UNROLLED
    for (int c = 0; c < 4; c++)
        sum->at[c] += weight * pixel.at[c];
}

/* An integer that orders floats as their values do. */
PORTABLE uint32_t float_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

PORTABLE float float_of_key(uint32_t key)
{
    const uint32_t bits = key >> 31 ? key & ~(1U << 31) : ~key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The level of `table` that a sample falls into. */
PORTABLE int deep_level(const struct deep_table *table, float sample)
{
    return (int)(clamp_float((sample - table->low) * table->scale, 0.0f, DEEP_LEVELS - 1) + 0.5f);
}
