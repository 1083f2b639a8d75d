/* The operations that a request can name. */
#pragma once

#include "image/exact_size.h"
#include "image/image.h"
#include "ops/param.h"

enum {
    MAX_PARAMS = 10,
    MAX_CALLS = 32,
    MAX_OUTPUTS = 32
};

struct planner;

/* What an operation does with samples of more than 8 bits. */
enum depth_use {
    DEPTH_KEPT,      /* Keeps them, but an 8-bit result is as good from an 8-bit input. */
    DEPTH_DROPPED,   /* Is defined on 8 bits only, so the image is rounded before it. */
    DEPTH_AMPLIFIED, /* Can make small differences large, so even an 8-bit result needs them. */
    DEPTH_RESCALED   /* The same, and it spreads floats of any range between 0 and 1. */
};

struct operation {
    const char *name;
    const char *alias; /* Or NULL. */
    const char *help;
    struct param params[MAX_PARAMS + 1];
    bool needs_overlay;
    bool wants_lossless;       /* Its result is line work, so the output defaults to PNG. */
    bool ignores_color;        /* It begins by making the image gray. */
    bool ignores_pixel_aspect; /* Its result is as right on pixels that are not square. */
    enum depth_use depth_use;
    /* Adds the steps that do it, if it has any. `values` stand in the order of `params`. */
    bool (*plan)(struct planner *planner, const struct value *values);
    /* Optional: how many times smaller it makes the image. A decoder may then shrink it first. */
    double (*shrinkage)(const struct value *values, struct shape shape);
    /* Optional: the scale at which to draw an SVG or a PDF for it, or 0 if it names no size. */
    double (*scale)(const struct value *values, struct exact_size size);
};

/* An operation with its parameters' values, each one within its declared range. */
struct call {
    const struct operation *operation;
    struct value values[MAX_PARAMS];
};

struct chain {
    const struct call *calls;
    int count;
};

/* Ends with NULL. */
extern const struct operation *const operations[];
