/* Operations that join two images, or change one in a region only. */
#pragma once

#include "ops/planner.h"

/* Blends `overlay`, which must lie wholly inside, into the image. */
bool compose_blend(struct planner *planner, struct layer overlay, int left, int top,
                   enum blend_mode mode, double strength);
/* Blends the part of `overlay` that lies inside the image when all of it is at `placed`. */
bool compose_blend_at(struct planner *planner, struct layer overlay, struct rect placed,
                      enum blend_mode mode, double strength);
/* Multiplies the image's alpha by the mask's alpha, or else its gray. Around `placed` that is 0. */
bool compose_mask_at(struct planner *planner, struct layer mask, struct rect placed,
                     double strength);
/* Flushes the image, and gives the request's overlay with no more depth than the image has. */
bool compose_take_overlay(struct planner *planner, struct layer *overlay);
/* Scales that overlay, and notes the width, so that an SVG can be drawn at it to begin with. */
bool compose_scale_overlay(struct planner *planner, struct layer *overlay, int width, int height);

/* Makes the image's wholly transparent pixels black. */
bool compose_clear_hidden(struct planner *planner);

/* Adds a one-channel filter, which gets the gray image flattened on black. Alpha is kept. */
struct step *compose_gray_filter(struct planner *planner, enum step_kind kind);

#define REGION_PARAM                                                                               \
    {                                                                                              \
        .name = "region", .type = PARAM_NUMBERS, .min = -MAX_STATED_SIDE, .max = MAX_STATED_SIDE,  \
        .max_count = 4,                                                                            \
        .help = "x,y,width,height of the only part to change, clipped to the image."               \
    }

/* The rectangle that a REGION_PARAM names, clipped to the image. */
bool compose_region(struct planner *planner, struct value value, struct rect *region);
/* Replaces that part of the image by `patch`. */
bool compose_patch(struct planner *planner, const struct layer *patch, struct rect region);
