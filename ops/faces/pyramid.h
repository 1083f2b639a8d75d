/* A gray image at several sizes, each LEVEL_RATIO times smaller than the last. */
#pragma once

#include "image/error.h"
#include "image/image.h"

#define LEVEL_RATIO 1.2

enum {
    MAX_LEVELS = 16,
    PYRAMID_MAX_WIDTH = 512,
    PATCH_SIDE = 24
};

struct patch {
    uint8_t at[PATCH_SIDE][PATCH_SIDE]; /* Gray levels, by row and column. */
};

/* From any pixel of a level, 32 bytes may be read. */
struct pyramid {
    struct image levels[MAX_LEVELS];
    int count;
    uint8_t *memory;
};

/* `image` is gray, of 8 bits. No level has a side under `least_side`, so there may be none. */
bool pyramid_make(struct image image, int least_side, struct pyramid *pyramid, struct error *error);
void pyramid_clear(struct pyramid *pyramid);

/* The patch starts at `left`, `top` of the first level, and its pixels lie `step` apart there. */
void pyramid_cut(const struct pyramid *pyramid, double left, double top, double step,
                 struct patch *patch);
