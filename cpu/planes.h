/* A run of pixels with each channel apart, as SIMD instructions need them. */
#pragma once

#include <stdalign.h>

#include "cpu/steps.h"
#include "ops/pixel/pixel.h"

enum {
    RUN = 512
};

struct planes {
    alignas(CACHE_LINE) uint8_t red[RUN];
    uint8_t green[RUN], blue[RUN], alpha[RUN];
};

PORTABLE struct pixel planes_get(const struct planes *planes, int x)
{
    return (struct pixel){planes->red[x], planes->green[x], planes->blue[x], planes->alpha[x]};
}

PORTABLE void planes_set(struct planes *planes, int x, struct pixel pixel)
{
    planes->red[x] = (uint8_t)pixel.red;
    planes->green[x] = (uint8_t)pixel.green;
    planes->blue[x] = (uint8_t)pixel.blue;
    planes->alpha[x] = (uint8_t)pixel.alpha;
}

PORTABLE uint8_t *image_pixel(struct image image, int x, int y)
{
    return image_row(image, y) + (size_t)x * (size_t)image.channels;
}

void planes_load(struct planes *planes, const uint8_t *samples, int count, int channels);
void planes_store(const struct planes *planes, uint8_t *samples, int count, int channels);
/* Copies pixels, which may gain or lose channels as in pixel_store(). */
void pixels_convert(const uint8_t *from, int from_channels, uint8_t *to, int to_channels,
                    int count);
