/* The request's `background`, and what it does to an image's channels. */
#pragma once

#include "ops/planner.h"

/* Lays the image on the background, and that on white. */
bool background_flatten(struct planner *planner);
/* Sets the image on a larger canvas. */
bool background_extend(struct planner *planner, int width, int height, int left, int top);
/* `to_source` takes a position on a new canvas to one in the image: 3 by 3, by rows. */
bool background_warp(struct planner *planner, int width, int height, const double *to_source);

/* The colours that the trunk and the branches were given, and whether each chain used its own. */
struct background_uses {
    int count;
    struct rgba colors[MAX_OUTPUTS + 1];
    bool used[MAX_OUTPUTS + 1];
};

/* Call it after planning each chain. */
void background_note_use(struct planner *planner, struct background_uses *uses);
/* Outputs inherit the request's colour, so a colour counts as used if any chain has used it. */
void background_warn_if_unused(struct planner *planner, const struct background_uses *uses);
