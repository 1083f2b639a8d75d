/* What BlurHash and ThumbHash share. Each is the first terms of a cosine transform, as text. */
#pragma once

#include "codec/encoding.h"

enum {
    PLACEHOLDER_SIDE = 100, /* ThumbHash's limit. More pixels would not change either hash much. */
    MAX_TERMS = 7
};

/* One channel of the image. */
struct plane {
    int width, height;
    double at[PLACEHOLDER_SIDE][PLACEHOLDER_SIDE];
};

/* By vertical and then horizontal frequency: the mean of the samples times the two cosines. */
struct terms {
    double at[MAX_TERMS][MAX_TERMS];
};

bool placeholder_takes(const struct encoding *encoding, struct needs *needs);
/* Allocates up to four planes of the image's size. */
struct plane *placeholder_planes(const struct encoding *encoding, int count);
/* `phase` is where in a pixel the cosines are taken: 0 at its edge, or 0.5 at its centre. */
struct terms placeholder_transform(const struct plane *plane, int across, int down, double phase);
