/* PNG's filters (PNG, section 9), for the host and the kernels. */
#pragma once

#include <stdlib.h>

#include "image/portable.h"

/* The byte that starts each row of pixels. */
enum png_filter {
    PNG_FILTER_NONE,
    PNG_FILTER_SUB,
    PNG_FILTER_UP,
    PNG_FILTER_AVERAGE,
    PNG_FILTER_PAETH
};

/* Each candidate sits below its error and its rank in a tie, so that the least number wins. */
PORTABLE int predict_paeth(int left, int above, int corner)
{
    const int by_left = abs(above - corner) * 1024 + left;
    const int by_above = abs(left - corner) * 1024 + (256 + above);
    const int by_corner = abs(left + (above - 2 * corner)) * 1024 + (512 + corner);
    return min_int(min_int(by_left, by_above), by_corner) & 0xFF;
}

/*
 * What any filter predicts. It has no branch, as a warp's threads are in different rows: zeros turn
 * Paeth into the first three.
 */
PORTABLE int predict(int filter, int left, int above, int corner)
{
    left &= filter == PNG_FILTER_NONE || filter == PNG_FILTER_UP ? 0 : 0xFF;
    above &= filter >= PNG_FILTER_UP ? 0xFF : 0;
    corner &= filter == PNG_FILTER_PAETH ? 0xFF : 0;
    const int paeth = predict_paeth(left, above, corner);
    return filter == PNG_FILTER_AVERAGE ? (left + above) >> 1 : paeth;
}

/* Whether Sub turns this RGB pixel into three equal bytes. */
PORTABLE bool is_gray_step(const uint8_t *pixel)
{
    const int step = pixel[0] - pixel[-3];
    return (pixel[1] - pixel[-2] == step) & (pixel[2] - pixel[-1] == step);
}
