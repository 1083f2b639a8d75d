/* Colours and colour spaces. */
#pragma once

#include "image/portable.h"

struct rgba {
    uint8_t red, green, blue, alpha;
};

/* An RGB space that three curves and a matrix take to sRGB, such as Display P3 or Adobe RGB. */
struct color_space {
    float to_linear[3][256]; /* Each channel's sample as linear light, 0 to 1. */
    float to_srgb[3][3];     /* By rows: that linear light to sRGB's, before clipping. */
};

enum {
    LINEAR_LEVELS = 8192
};

/* sRGB's transfer curve, both ways. Signal and light run from 0 to 1. */
double srgb_to_linear(double signal);
double linear_to_srgb(double light);

/* The sRGB sample for each of LINEAR_LEVELS even steps of light, from 0 to 1. */
const uint8_t *srgb_from_linear(void);

/* The index of that table's entry for any linear light. */
PORTABLE int linear_index(float light)
{
    return (int)(clamp_float(light, 0.0f, 1.0f) * (LINEAR_LEVELS - 1) + 0.5f);
}
