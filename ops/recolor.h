/* With profile=keep, converts the overlay into the colour space of the image. */
#pragma once

#include "ops/planner.h"

/* `from` is NULL for sRGB. The result has 8 bits. All channels get the green curve of `to`. */
bool layer_recolor(struct planner *planner, struct layer *layer, const struct color_space *from,
                   const struct color_space *to);
