/* The request's `background`, and what it does to an image's channels. */
#pragma once

#include "ops/planner.h"

/* Lays the image on the background, and that on white. */
bool background_flatten(struct planner *planner);
/* Sets the image on a larger canvas. */
bool background_extend(struct planner *planner, int width, int height, int left, int top);
/* `to_source` takes a position on a new canvas to one in the image: 3 by 3, by rows. */
bool background_warp(struct planner *planner, int width, int height, const double *to_source);
