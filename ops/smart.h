/* gravity=smart: finds the subject of a picture. */
#pragma once

#include "ops/scale.h"

/* Moves `window`, which keeps its size, to the part of the image that is most worth keeping. */
bool smart_place(struct planner *planner, struct window *window);
