/*
 * Moves the image's pixels, and notes that in the planner's transform. The functions on layers do
 * not note it, so an operation uses those only for overlays and patches.
 */
#pragma once

#include "ops/scale.h"

void geometry_turn(struct planner *planner, struct turn turn);
void geometry_turn_clockwise(struct planner *planner, int quarters);
void geometry_crop(struct planner *planner, struct rect rect);
bool geometry_scale(struct planner *planner, struct window window, int width, int height,
                    enum filter filter);

/* For an operation that has moved the pixels by other means. */
void geometry_note(struct planner *planner, struct transform move);
/* The same for the matrix of a STEP_WARP, in which the centres of pixels lie at whole numbers. */
void geometry_note_warp(struct planner *planner, const double *to_source);

/* Inverts a 3 by 3 matrix, given by rows. Fails if it is singular, or very nearly so. */
bool matrix_invert(const double *matrix, double *inverse);
