/* Runs a cascade of local binary patterns over a whole image. It is fast, and often wrong. */
#pragma once

#include "ops/faces/cascade.h"
#include "ops/faces/pyramid.h"

enum {
    LBP_SIDE = 24
};

/* The cascade, with its trees in the form that lbp_scan() runs. */
struct lbp {
    struct cascade cascade;
    struct stump *stumps;
};

/* A window that may show a face. */
struct lbp_hit {
    int level, x, y;
    int score; /* It grows with the margins by which the window has passed the stages. */
};

struct lbp_listener {
    void (*report)(void *context, struct lbp_hit hit);
    void *context;
};

bool lbp_open(const char *path, struct lbp *lbp, struct error *error);
void lbp_close(struct lbp *lbp);

/* Tries the windows that start at even columns and rows, from the largest level on. */
bool lbp_scan(const struct lbp *lbp, const struct pyramid *pyramid, struct lbp_listener listener,
              struct error *error);
