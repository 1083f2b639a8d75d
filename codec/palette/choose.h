/* Chooses a few colours to stand for many. giflib no longer does, and libimagequant is GPL. */
#pragma once

#include "codec/palette/palette.h"

enum {
    MAX_SAMPLES = 1 << 15
};

/* An even sample of the visible colours that it is offered, however many those are. */
struct sampler {
    int count;
    uint32_t step, wait, random;
    union color colors[MAX_SAMPLES];
};

void sampler_begin(struct sampler *sampler);
void sampler_take(struct sampler *sampler, union color color);

static inline void sampler_offer(struct sampler *sampler, union color color)
{
    if (color.at[3] > 0 && sampler->wait-- == 0)
        sampler_take(sampler, color);
}

/* Multiplied by its alpha, so that the distance between two colours is how far apart they look. */
static inline union color color_weighed(union color color)
{
    for (int c = 0; c < 3 && color.at[3] < 255; c++)
        color.at[c] = (uint8_t)((color.at[c] * color.at[3] + 127) / 255);
    return color;
}

/* The index of the nearest of `count` colours. They are listed by channel, which vectorises. */
static inline int nearest_of(int16_t channels[4][MAX_COLORS], int count, const int color[4])
{
    int best = INT32_MAX;
    for (int i = 0; i < count; i++) {
        int distance = 0;
        for (int c = 0; c < 4; c++) {
            const int16_t gap = (int16_t)(channels[c][i] - color[c]);
            distance += gap * gap;
        }
        best = min_int(best, distance << 8 | i);
    }
    return best & 255;
}

/*
 * Adds colours for the samples until the palette has `limit`, or needs no more. It reorders the
 * samples.
 */
void palette_choose(struct sampler *sampler, int limit, struct palette *palette);
