/* STEP_SOBEL and STEP_CANNY. Gradients rise to the right and downwards. */
#pragma once

#include <math.h>

#include "ops/pixel/pixel.h"

/* Tap k of the Sobel filter along the edge: a row of Pascal's triangle. */
PORTABLE int sobel_smoothing(int aperture, int k)
{
    const int from_end = min_int(k, aperture - 1 - k);
    if (from_end == 0)
        return 1;
    if (from_end == 1)
        return aperture - 1;
    return aperture == 5 ? 6 : 5 * (from_end + 1);
}

/* Tap k of the Sobel filter across the edge: -1 0 1, -1 -2 0 2 1, or -1 -4 -5 0 5 4 1. */
PORTABLE int sobel_slope(int aperture, int k)
{
    return sobel_smoothing(aperture, k) * (2 * k - (aperture - 1)) / (aperture - 1);
}

/*
 * The gradient's length, up to 255. The GPU's approximate square root rounds to the same whole
 * number, because no exact root in this range lies within 0.0004 of a half.
 */
PORTABLE uint8_t sobel_length(int dx, int dy)
{
    const float square = (float)min_int(dx * dx + dy * dy, 255 * 255);
#ifdef __CUDA_ARCH__
    const float root = square * rsqrtf(fmaxf(square, 1.0f));
#else
    const float root = sqrtf(square);
#endif
    return (uint8_t)(int)(root + 0.5f);
}

/* As OpenCV does, divides an aperture of 7's sums by 16, with ties to even, to fit 16 bits. */
PORTABLE int canny_gradient(int aperture, int sum)
{
    return aperture == 7 ? (sum + 7 + ((sum >> 4) & 1)) >> 4 : sum;
}

/* The gradient's size, squared if `l2`. Callers take it as 0 outside the image. */
PORTABLE int canny_magnitude(bool l2, int dx, int dy)
{
    return l2 ? dx * dx + dy * dy : abs_int(dx) + abs_int(dy);
}

/* The two neighbours that a gradient points at. The first is the earlier in reading order. */
enum canny_axis {
    CANNY_ACROSS,  /* Left and right. */
    CANNY_DOWN,    /* Above and below. */
    CANNY_FALLING, /* Above left and below right. */
    CANNY_RISING   /* Above right and below left. */
};

PORTABLE enum canny_axis canny_axis_of(int dx, int dy)
{
    const int tan_22_5 = 13573; /* In 15 bits. The tangent of 67.5 degrees is 2 more. */
    const int x = abs_int(dx);
    const int y = abs_int(dy) << 15;
    const enum canny_axis diagonal = (dx ^ dy) < 0 ? CANNY_RISING : CANNY_FALLING;
    const enum canny_axis steep = y > x * (tan_22_5 + (2 << 15)) ? CANNY_DOWN : diagonal;
    return y < x * tan_22_5 ? CANNY_ACROSS : steep;
}

/* The target is 255 at strong pixels, and at weak ones 8-connected to them through weak ones. */
enum canny_class {
    CANNY_NONE = 0,
    CANNY_WEAK = 1,
    CANNY_STRONG = 2
};

PORTABLE enum canny_class canny_classify(struct canny canny, enum canny_axis axis, int magnitude,
                                         int first, int second)
{
    const int wins_tie = axis == CANNY_ACROSS || axis == CANNY_DOWN;
    if (magnitude <= max_int(canny.low, max_int(first, second - wins_tie)))
        return CANNY_NONE;
    return magnitude > canny.high ? CANNY_STRONG : CANNY_WEAK;
}
