/*
 * A classifier in OpenCV's cascade format. It judges a square window in stages: each adds up the
 * votes of some small decision trees, and rejects the window if the sum is under its threshold.
 */
#pragma once

#include <stdint.h>

#include "image/error.h"

enum feature_type {
    FEATURE_LBP, /* Compares 8 cells with the one between them. Its rectangle is the first cell. */
    FEATURE_HAAR /* A weighted sum of rectangles. */
};

enum {
    MAX_RECTANGLES = 3,
    MAX_NODES = 2
};

struct feature {
    struct rectangle {
        int x, y, width, height;
        float weight;
    } rectangles[MAX_RECTANGLES];
    int count;
};

struct node {
    int next[2]; /* If its test holds, and if not: a later node, or else minus a leaf's index. */
    int feature;
    float threshold;    /* For Haar, the test is whether the feature is under this. */
    uint32_t subset[8]; /* For LBP, it is whether the pattern's bit is set here. */
};

struct tree {
    struct node nodes[MAX_NODES];
    float leaves[MAX_NODES + 1];
};

struct cascade_stage {
    int end; /* The index after its last tree. */
    float threshold;
};

struct cascade {
    struct cascade_stage *stages;
    struct tree *trees;
    struct feature *features;
    int stage_count, tree_count, feature_count;
};

/* Fails unless the file has that type of feature, and windows of `side` pixels. */
bool cascade_read(const char *path, enum feature_type type, int side, struct cascade *cascade,
                  struct error *error);
void cascade_clear(struct cascade *cascade);
