/* Pixels in memory, the host's or the device's. */
#pragma once

#include "image/portable.h"

/* In order of precision. An image with either of the last two is called deep. */
enum sample_type {
    SAMPLE_8,    /* It is 0, so it is the type of a shape or an image that names none. */
    SAMPLE_16,   /* Unsigned, in the host's byte order. */
    SAMPLE_FLOAT /* 0 is black and 1 is white, but samples may lie outside that range. */
};

/* The channels are gray, gray and alpha, RGB or RGBA. Alpha is not premultiplied. */
struct shape {
    int width;
    int height;
    int channels;
    enum sample_type sample;
};

/* A view of interleaved pixels that someone else owns. */
struct image {
    uint8_t *pixels;
    size_t stride; /* Bytes from one row to the next. */
    int width;
    int height;
    int channels;
    enum sample_type sample;
};

/* The work that a decoder may skip because the operations would discard its result. */
struct reduction {
    int shrink; /* 1, 2, 4 or 8: each side is divided by this and rounded up. */
    bool gray;  /* Luma alone. */
    bool rough; /* Without a video codec's deblocking filters, or a progressive JPEG's last bit. */
};

#define NO_REDUCTION ((struct reduction){.shrink = 1})

enum {
    ROW_ALIGNMENT = 16,   /* A kernel's widest load. */
    BLOCK_ALIGNMENT = 256 /* Of images and tables that share one allocation. */
};

PORTABLE bool channels_have_alpha(int channels)
{
    return channels % 2 == 0;
}

PORTABLE uint64_t shape_pixels(struct shape shape)
{
    return (uint64_t)shape.width * (uint64_t)shape.height;
}

PORTABLE size_t sample_bytes(enum sample_type sample)
{
    return (size_t)1 << sample;
}

PORTABLE size_t shape_pixel_bytes(struct shape shape)
{
    return (size_t)shape.channels * sample_bytes(shape.sample);
}

/* Without the padding. */
PORTABLE size_t shape_row_bytes(struct shape shape)
{
    return (size_t)shape.width * shape_pixel_bytes(shape);
}

PORTABLE size_t shape_stride(struct shape shape)
{
    return align_up(shape_row_bytes(shape), ROW_ALIGNMENT);
}

/* The memory that image_at() needs. */
PORTABLE size_t shape_bytes(struct shape shape)
{
    return align_up(shape_stride(shape) * (size_t)shape.height, BLOCK_ALIGNMENT);
}

PORTABLE struct shape shape_reduced(struct shape shape, struct reduction reduction)
{
    shape.width = divide_up(shape.width, reduction.shrink);
    shape.height = divide_up(shape.height, reduction.shrink);
    if (reduction.gray)
        shape.channels = 1;
    return shape;
}

/* EXIF orientations 5 to 8 exchange the sides. */
PORTABLE struct shape shape_upright(struct shape stored, int orientation)
{
    const struct shape turned = {stored.height, stored.width, stored.channels, stored.sample};
    return orientation >= 5 ? turned : stored;
}

/*
 * The shape that shows the same picture in square pixels. `pixel_aspect` is a pixel's width over
 * its height, or 0 if they are equal. The side with fewer pixels to the inch grows.
 */
PORTABLE struct shape shape_with_square_pixels(struct shape shape, double pixel_aspect)
{
    if (pixel_aspect <= 0)
        return shape;
    int *side = pixel_aspect > 1 ? &shape.width : &shape.height;
    const double grown = *side * (pixel_aspect > 1 ? pixel_aspect : 1 / pixel_aspect) + 0.5;
    *side = grown < INT32_MAX ? (int)grown : INT32_MAX;
    return shape;
}

PORTABLE struct image image_at(void *memory, struct shape shape)
{
    const struct image image = {(uint8_t *)memory, shape_stride(shape), shape.width,
                                shape.height,      shape.channels,      shape.sample};
    return image;
}

PORTABLE struct shape image_shape(struct image image)
{
    const struct shape shape = {image.width, image.height, image.channels, image.sample};
    return shape;
}

PORTABLE size_t image_bytes(struct image image)
{
    return image.stride * (size_t)image.height;
}

PORTABLE uint8_t *image_row(struct image image, int y)
{
    return image.pixels + (size_t)y * image.stride;
}

/* A sample of any type, with 1 for white. */
PORTABLE float deep_sample(const uint8_t *samples, enum sample_type type, int index)
{
    if (type == SAMPLE_16)
        return (float)((const uint16_t *)samples)[index] * (1.0f / 65535);
    return type == SAMPLE_8 ? (float)samples[index] / 255 : ((const float *)samples)[index];
}
