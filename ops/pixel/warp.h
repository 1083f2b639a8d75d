/* STEP_WARP: bilinear samples at any position, on a background. */
#pragma once

#include "ops/pixel/pixel.h"

enum {
    WARP_BITS = 8, /* Of a position's fraction. */
    WARP_ONE = 1 << WARP_BITS
};

/* A position along one axis: the pixel before it, from -2 to the length, and how far beyond. */
struct warp_axis {
    int index;
    int fraction;
};

struct warp_position {
    struct warp_axis x, y;
};

PORTABLE struct warp_axis warp_split(float position, int length)
{
    const float shifted = clamp_float(position, -2.0f, (float)length) + 2.0f;
    const int whole = (int)shifted;
    const struct warp_axis axis = {whole - 2, (int)((shifted - (float)whole) * WARP_ONE + 0.5f)};
    return axis;
}

PORTABLE float warp_row(const float *row, int x, int y)
{
    return row[0] * (float)x + (row[1] * (float)y + row[2]);
}

PORTABLE struct warp_position warp_locate(const struct warp *warp, struct image source, int x,
                                          int y)
{
    const float scale = warp->perspective ? 1.0f / warp_row(warp->matrix[2], x, y) : 1.0f;
    const struct warp_position position = {
        warp_split(warp_row(warp->matrix[0], x, y) * scale, source.width),
        warp_split(warp_row(warp->matrix[1], x, y) * scale, source.height)};
    return position;
}

/* `corners` are the four neighbours in reading order. `has_alpha` is the target's. */
PORTABLE struct pixel warp_mix(const struct pixel *corners, struct warp_position at, bool has_alpha)
{
    uint32_t red = 0, green = 0, blue = 0, total = 0;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const int across = i % 2 ? at.x.fraction : WARP_ONE - at.x.fraction;
        const int down = i / 2 ? at.y.fraction : WARP_ONE - at.y.fraction;
        const uint32_t weight = (uint32_t)(across * down * (has_alpha ? corners[i].alpha : 1));
        red += weight * (uint32_t)corners[i].red;
        green += weight * (uint32_t)corners[i].green;
        blue += weight * (uint32_t)corners[i].blue;
        total += weight;
    }

    const uint32_t whole = WARP_ONE * WARP_ONE;
    if (!has_alpha) {
        const struct pixel opaque = {(int)((red + whole / 2) / whole),
                                     (int)((green + whole / 2) / whole),
                                     (int)((blue + whole / 2) / whole), 255};
        return opaque;
    }
    const float scale = 1.0f / (float)max_int((int)total, 1);
    const struct pixel result = {round_byte((float)red * scale), round_byte((float)green * scale),
                                 round_byte((float)blue * scale),
                                 (int)((total + whole / 2) / whole)};
    return result;
}

/* `channels` is the source's. */
PORTABLE struct pixel warp_pixel(const struct warp *warp, struct image source, int channels, int x,
                                 int y)
{
    if (x < 0 || x >= source.width || y < 0 || y >= source.height)
        return pixel_of(warp->background);
    return pixel_load(image_row(source, y) + (size_t)x * (size_t)channels, channels);
}

PORTABLE struct pixel warp_sample(const struct warp *warp, struct image source, int channels,
                                  struct warp_position at, bool has_alpha)
{
    struct pixel corners[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        corners[i] = warp_pixel(warp, source, channels, at.x.index + i % 2, at.y.index + i / 2);
    return warp_mix(corners, at, has_alpha);
}
