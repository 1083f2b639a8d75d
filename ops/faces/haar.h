/* Runs a cascade of Haar features on a few windows. It is slow, and seldom wrong. */
#pragma once

#include "ops/faces/cascade.h"
#include "ops/faces/pyramid.h"

enum {
    HAAR_SIDE = 20
};

/* Over the windows that the cascade accepts. */
struct haar_votes {
    int count;
    int sum_x, sum_y; /* Of their top left corners. */
    int stages;       /* How far the best window has come, accepted or not. */
};

/* The cascade, with its trees in the form that haar_vote() runs. */
struct haar {
    struct cascade cascade;
    struct haar_tree *trees;
};

bool haar_open(const char *path, struct haar *haar, struct error *error);
void haar_close(struct haar *haar);

/* Tries every window of the patch. */
struct haar_votes haar_vote(const struct haar *haar, const struct patch *patch);
