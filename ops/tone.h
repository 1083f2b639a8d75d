/* Stages that change levels: a table on 8 bits, and the formula behind it on a deep image. */
#pragma once

#include "ops/planner.h"

/* Multiplies each level, then its distance from middle gray, and then applies `gamma`. */
bool layer_tone(struct planner *planner, struct layer *layer, double brightness, double contrast,
                double gamma);
/* Makes white what lies above `level`, out of 255, and the rest black. */
bool layer_threshold(struct planner *planner, struct layer *layer, double level);
/* Measures the histogram, and notes a stage with the table made from it. */
bool layer_levels(struct planner *planner, struct layer *layer, struct levels levels);
