/*
 * Guesses from a sample of rows what kind of picture an image is, so that an encoder can suit it.
 */
#pragma once

#include "image/image.h"

enum {
    SAMPLED_ROWS = 32
};

/* How often, from 0 to 1, four bytes of a sampled row equal those `distance` before them. */
double image_share_repeated(struct image image, size_t distance);

/* Whether most pixels equal their neighbours, as in screenshots, text, charts and masks. */
bool image_is_drawing(struct image image);

/* Whether an RGB image's hue changes so much from pixel to pixel that halving its chroma shows. */
bool image_has_sharp_colors(struct image image);
