/* Sobel filters on a tile of one channel. */
#pragma once

#include "gpu/kernels/tile.cuh"
#include "ops/pixel/edges.h"

struct gradient {
    int dx, dy;
};

/* Adds the products of four samples and four signed weights. */
DEVICE int dot(uint32_t samples, uint32_t weights, int sum)
{
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(samples), "r"(weights), "r"(sum));
    return sum;
}

/* One row of a Sobel filter, centred on byte x. */
template <int APERTURE, int TAP(int, int)> DEVICE int filter_row(const uint32_t *row, int x)
{
    int sum = 0;
    UNROLLED
    for (int first = 0; first < APERTURE; first += 4) {
        uint32_t weights = 0;
        UNROLLED
        for (int k = first; k < first + 4; k++)
            weights |= k < APERTURE ? (uint32_t)(uint8_t)TAP(APERTURE, k) << 8 * (k - first) : 0;
        sum = dot(word_at(row, x - APERTURE / 2 + first), weights, sum);
    }
    return sum;
}

/* Once unrolled, neighbouring rows share their calls of filter_row(). */
template <int APERTURE> DEVICE struct gradient gradient_at(struct tile tile, int x, int y)
{
    int dx = 0, dy = 0;
    UNROLLED
    for (int k = 0; k < APERTURE; k++) {
        const uint32_t *row = tile_row(tile, y + k - APERTURE / 2);
        dx += sobel_smoothing(APERTURE, k) * filter_row<APERTURE, sobel_slope>(row, x);
        dy += sobel_slope(APERTURE, k) * filter_row<APERTURE, sobel_smoothing>(row, x);
    }
    return {canny_gradient(APERTURE, dx), canny_gradient(APERTURE, dy)};
}
