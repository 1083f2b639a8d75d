/* Runs a cascade of Haar features on a few windows. It is slow, and seldom wrong. */
#pragma once

#include "image/image.h"
#include "ops/faces/cascade.h"

enum {
    HAAR_SIDE = 20,
    PATCH_SIDE = HAAR_SIDE + 4
};

/* Over the windows that the cascade accepts. */
struct haar_votes {
    int count;
    int sum_x, sum_y; /* Of their top left corners. */
};

/* Tries every window of a gray image that has PATCH_SIDE pixels a side. */
struct haar_votes haar_vote(const struct cascade *cascade, struct image patch);
