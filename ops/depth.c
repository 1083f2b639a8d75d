#include "ops/depth.h"

bool chain_gains_from_depth(struct chain chain)
{
    for (int i = 0; i < chain.count; i++)
        if (chain.calls[i].operation->depth_use >= DEPTH_AMPLIFIED)
            return true;
    return false;
}

bool output_clips_floats(struct chain trunk, struct chain chain, struct depth_range depth)
{
    for (int i = 0; i < trunk.count + chain.count; i++) {
        const struct call *call = i < trunk.count ? &trunk.calls[i] : &chain.calls[i - trunk.count];
        if (call->operation->depth_use == DEPTH_RESCALED)
            return false;
        if (call->operation->depth_use == DEPTH_DROPPED)
            return true;
    }
    return depth.most != SAMPLE_FLOAT;
}
