/* STEP_MAP and STEP_BLEND on deep images. */
#pragma once

#include <math.h>

#include "ops/deep/pixel.h"
#include "ops/pixel/map.h"

/* In doubles, whose last bit may differ between the back ends, but is rounded away. */
PORTABLE float deep_power(float base, float exponent)
{
    return base > 0 ? (float)pow((double)base, (double)exponent) : base;
}

PORTABLE float tone_sample(struct tone tone, float sample, bool clips)
{
    sample *= tone.brightness;
    if (tone.contrast != 1)
        sample = ((clips ? clamp_unit(sample) : sample) - 0.5f) * tone.contrast + 0.5f;
    return tone.exponent != 1 ? deep_power(sample, tone.exponent) : sample;
}

/* Beyond its ends, the curve goes on straight. */
PORTABLE float curve_light(const float *to_linear, float sample)
{
    const float place = sample * 255;
    const int below = (int)clamp_float(place, 0, 254);
    return to_linear[below] + (place - (float)below) * (to_linear[below + 1] - to_linear[below]);
}

PORTABLE struct deep_pixel deep_to_srgb(const struct color_space *space, struct deep_pixel pixel,
                                        bool clips)
{
    float light[3];
    UNROLLED
    for (int c = 0; c < 3; c++)
        light[c] = curve_light(space->to_linear[c], pixel.at[c]);
    UNROLLED
    for (int c = 0; c < 3; c++) {
        const float exact = srgb_light(space->to_srgb[c], light);
        const float linear = clips ? clamp_unit(exact) : exact;
        pixel.at[c] =
            linear <= 0.0031308f ? 12.92f * linear : 1.055f * deep_power(linear, 1 / 2.4f) - 0.055f;
    }
    return pixel;
}

/* Where the table covers more than 0 to 1, chroma shrinks as that range does. */
PORTABLE float luma_table_sample(const struct deep_table *table, float luma, float sample)
{
    const float shrinkage = clamp_unit(table->scale / (DEEP_LEVELS - 1));
    return table->entries[deep_level(table, luma)] + (sample - luma) * shrinkage;
}

/* Colour channel `c` after any stage but STAGE_TO_SRGB. */
PORTABLE float stage_sample(const struct map_stage *stage, struct deep_pixel pixel, int c,
                            bool clips)
{
    const float sample = pixel.at[c], alpha = pixel.at[ALPHA];
    switch (stage->kind) {
    case STAGE_GRAY:
        return deep_luma(pixel);
    case STAGE_TABLE:
        return stage->deep_table->entries[deep_level(stage->deep_table, sample)];
    case STAGE_LUMA_TABLE:
        return luma_table_sample(stage->deep_table, deep_luma(pixel), sample);
    case STAGE_MATRIX:
        return ((float)stage->matrix[c][0] * pixel.at[0] +
                (float)stage->matrix[c][1] * pixel.at[1] +
                (float)stage->matrix[c][2] * pixel.at[2]) *
               (1.0f / WEIGHT_ONE);
    case STAGE_FLATTEN:
        return sample * alpha + deep_pixel_of(stage->background).at[c] * (1 - alpha);
    case STAGE_TONE:
        return tone_sample(stage->tone, sample, clips);
    case STAGE_THRESHOLD:
        return sample > stage->threshold ? 1.0f : 0.0f;
    case STAGE_TO_SRGB:
        break;
    }
    return sample;
}

/* `clips` is set for integer samples, which each stage clips as a step of its own would. */
PORTABLE struct deep_pixel deep_stage(const struct map_stage *stage, struct deep_pixel pixel,
                                      bool clips)
{
    if (stage->kind == STAGE_TO_SRGB)
        return deep_to_srgb(&stage->to_srgb->space, pixel, clips);
    struct deep_pixel result;
    UNROLLED
    for (int c = 0; c < 3; c++) {
        const float sample = stage_sample(stage, pixel, c, clips);
        result.at[c] = clips ? clamp_unit(sample) : sample;
    }
    result.at[ALPHA] = stage->kind == STAGE_FLATTEN ? 1.0f : pixel.at[ALPHA];
    return result;
}

PORTABLE struct deep_pixel deep_map(const struct map *map, struct image source, int x, int y)
{
    turn_position(map->turn, source, &x, &y);
    struct deep_pixel pixel = deep_load(source, x, y);
    for (int i = 0; i < map->stage_count; i++)
        pixel = deep_stage(&map->stages[i], pixel, source.sample != SAMPLE_FLOAT);
    return pixel;
}

PORTABLE float deep_mix(enum blend_mode mode, float base, float over)
{
    if (mode == BLEND_MULTIPLY)
        return base * over;
    return mode == BLEND_SCREEN ? base + over - base * over : over;
}

/* W3C compositing, as in blend_translucent(). */
PORTABLE struct deep_pixel deep_composite(enum blend_mode mode, float opacity,
                                          struct deep_pixel base, struct deep_pixel over)
{
    const float below = base.at[ALPHA], above = over.at[ALPHA] * opacity;
    const float both = below * above;
    struct deep_pixel sum;
    UNROLLED
    for (int c = 0; c < 3; c++)
        sum.at[c] = (below - both) * base.at[c] + (above - both) * over.at[c] +
                    both * deep_mix(mode, base.at[c], over.at[c]);
    sum.at[ALPHA] = below + (above - both);
    return deep_unpremultiply(sum);
}

PORTABLE struct deep_pixel deep_mask(float strength, struct deep_pixel base, float mask)
{
    base.at[ALPHA] *= 1 - strength * (1 - clamp_unit(mask));
    UNROLLED
    for (int c = 0; c < 3; c++)
        base.at[c] = base.at[ALPHA] > 0 ? base.at[c] : 0;
    return base;
}

PORTABLE struct deep_pixel deep_blend(const struct blend *blend, struct image source, int x, int y)
{
    struct deep_pixel base = deep_load(source, x, y);
    x -= blend->left;
    y -= blend->top;
    if (x < 0 || x >= blend->overlay.width || y < 0 || y >= blend->overlay.height)
        return base;

    const struct deep_pixel over = deep_load(blend->overlay, x, y);
    const float strength = (float)blend->strength * (1.0f / WEIGHT_ONE);
    if (blend_is_mask(blend->mode))
        return deep_mask(strength, base, blend->mode == BLEND_MASK ? over.at[ALPHA] : over.at[0]);
    if (blend->mode != BLEND_AWAY && blend->mode != BLEND_RECOLOR)
        return deep_composite(blend->mode, strength, base, over);
    UNROLLED
    for (int c = 0; c < 3; c++)
        base.at[c] = blend->mode == BLEND_RECOLOR
                         ? over.at[c]
                         : base.at[c] + strength * (base.at[c] - over.at[c]);
    return base;
}
