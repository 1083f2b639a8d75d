/* STEP_BLEND: a pixel of the overlay on a pixel of the source, as in W3C compositing. */
#pragma once

#include "ops/pixel/pixel.h"

PORTABLE int blend_mix(enum blend_mode mode, int base, int over)
{
    if (mode == BLEND_MULTIPLY)
        return divide_by_255(base * over);
    if (mode == BLEND_SCREEN)
        return base + over - divide_by_255(base * over);
    return over;
}

/* Blends one sample into an opaque source. `weight` is the strength times the overlay's alpha. */
PORTABLE int blend_sample(enum blend_mode mode, int base, int over, int weight)
{
    if (mode == BLEND_RECOLOR)
        return over;
    if (mode == BLEND_AWAY)
        return clamp_byte(base + weighted_round((base - over) * weight));
    return base + weighted_round((blend_mix(mode, base, over) - base) * weight);
}

/* The shares of the result that show the source alone, the overlay alone, and the two mixed. */
struct blend_shares {
    float base, over, both;
};

PORTABLE int blend_shared(enum blend_mode mode, int base, int over, struct blend_shares shares)
{
    return round_byte(shares.base * (float)base + shares.over * (float)over +
                      shares.both * (float)blend_mix(mode, base, over));
}

PORTABLE struct pixel blend_translucent(enum blend_mode mode, int strength, struct pixel base,
                                        struct pixel over)
{
    const float below = (float)base.alpha * (1.0f / 255);
    const float above = (float)(over.alpha * strength) * (1.0f / (255 * WEIGHT_ONE));
    const float both = below * above;
    const float alpha = below + above - both;
    const float scale = 1.0f / (alpha > 1e-9f ? alpha : 1e-9f);
    const struct blend_shares shares = {1.0f - above * scale, (above - both) * scale, both * scale};
    const struct pixel result = {blend_shared(mode, base.red, over.red, shares),
                                 blend_shared(mode, base.green, over.green, shares),
                                 blend_shared(mode, base.blue, over.blue, shares),
                                 round_byte(alpha * 255.0f)};
    return result;
}

PORTABLE struct pixel blend_mask(int strength, struct pixel base, int mask)
{
    const int alpha = divide_by_255(base.alpha * (255 - weighted_round((255 - mask) * strength)));
    const int shows = alpha > 0;
    const struct pixel result = {shows * base.red, shows * base.green, shows * base.blue, alpha};
    return result;
}

/* `has_alpha` says whether the source has an alpha channel. */
PORTABLE struct pixel blend_pixel(enum blend_mode mode, int strength, bool has_alpha,
                                  struct pixel base, struct pixel over)
{
    if (blend_is_mask(mode))
        return blend_mask(strength, base, mode == BLEND_MASK ? over.alpha : over.red);
    const bool composites = mode != BLEND_AWAY && mode != BLEND_RECOLOR;
    if (composites && has_alpha)
        return blend_translucent(mode, strength, base, over);

    const int weight = composites ? (int)((unsigned)(over.alpha * strength + 127) / 255) : strength;
    const struct pixel result = {blend_sample(mode, base.red, over.red, weight),
                                 blend_sample(mode, base.green, over.green, weight),
                                 blend_sample(mode, base.blue, over.blue, weight), base.alpha};
    return result;
}
