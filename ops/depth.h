/* Which sample type an image has on its way through a plan, and what its decoder must deliver. */
#pragma once

#include "ops/operation.h"

/* An output gets the type of its chain's result, brought into this range. All zero is 8 bits. */
struct depth_range {
    enum sample_type least, most;
};

/* Whether an 8-bit result of the chain is better for starting from deep samples. */
bool chain_gains_from_depth(struct chain chain);

/*
 * Whether floats must lie between 0 and 1 for an output, because they become integers before any
 * operation has spread them over that range.
 */
bool output_clips_floats(struct chain trunk, struct chain chain, struct depth_range depth);
