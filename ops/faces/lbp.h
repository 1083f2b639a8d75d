/* Runs a cascade of local binary patterns over a whole image. It is fast, and often wrong. */
#pragma once

#include "image/image.h"
#include "ops/faces/cascade.h"

enum {
    LBP_SIDE = 24,
    LBP_MAX_WIDTH = 512
};

struct lbp_scan {
    const struct cascade *cascade;
    void *scratch; /* lbp_scratch_bytes() of it, zeroed before its first use. */
    int least_stages;
    /* Gets each window that has passed at least that many stages. */
    void (*report)(void *context, int x, int y, int stages);
    void *context;
};

size_t lbp_scratch_bytes(const struct cascade *cascade, struct shape largest);
/* Tries the windows that start at even columns and rows of a gray image. */
void lbp_scan(const struct lbp_scan *scan, struct image gray);
