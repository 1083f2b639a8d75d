/* How an image is laid out as an array for a model. */
#pragma once

#include "image/image.h"

enum tensor_type {
    TENSOR_UINT8,
    TENSOR_UINT16,
    TENSOR_FLOAT16,
    TENSOR_FLOAT32
};

enum tensor_channels {
    TENSOR_RGB,
    TENSOR_BGR,
    TENSOR_GRAY,
    TENSOR_RGBA
};

struct tensor {
    enum tensor_type type;
    enum tensor_channels channels;
    bool planar;           /* Its axes are channel, row and column; else the channel is last. */
    float mean[4], std[4]; /* For floats, in the order of its own channels. */
};

PORTABLE int tensor_channel_count(const struct tensor *tensor)
{
    return tensor->channels == TENSOR_GRAY ? 1 : tensor->channels == TENSOR_RGBA ? 4 : 3;
}

PORTABLE bool tensor_has_floats(const struct tensor *tensor)
{
    return tensor->type >= TENSOR_FLOAT16;
}

/* The deepest samples that its elements can tell apart. */
PORTABLE enum sample_type tensor_deepest(const struct tensor *tensor)
{
    return tensor_has_floats(tensor)       ? SAMPLE_FLOAT
           : tensor->type == TENSOR_UINT16 ? SAMPLE_16
                                           : SAMPLE_8;
}

PORTABLE int tensor_element_bytes(const struct tensor *tensor)
{
    return tensor->type == TENSOR_UINT8 ? 1 : tensor->type == TENSOR_FLOAT32 ? 4 : 2;
}

PORTABLE size_t tensor_bytes(const struct tensor *tensor, struct shape shape)
{
    return shape_pixels(shape) *
           (size_t)(tensor_channel_count(tensor) * tensor_element_bytes(tensor));
}
