/* Places a crop by the picture's subject: one that gravity=smart finds, or that `focus` names. */
#pragma once

#include "ops/scale.h"

/* Moves `window`, which keeps its size, to the part of the image that is most worth keeping. */
bool smart_place(struct planner *planner, struct window *window);

#define FOCUS_PARAM                                                                                \
    {                                                                                              \
        .name = "focus", .type = PARAM_NUMBERS, .min = 0, .max = 1, .max_count = 2,                \
        .help = "Instead of gravity, x,y of the point to keep as near the crop's centre as the "   \
                "image allows. 0,0 is the top left and 1,1 the bottom right."                      \
    }

/* Moves `window` as near as it can get to the point that a FOCUS_PARAM names. */
bool focus_place(struct planner *planner, struct value focus, struct window *window);
