/* STEP_BLEND. */
#include "ops/pixel/blend.h"

#include "cpu/planes.h"

/* Calls `function` with the mode as a constant first argument. */
#define WITH_MODE(mode, function, ...)                                                             \
    ((mode) == BLEND_OVER       ? function(BLEND_OVER, __VA_ARGS__)                                \
     : (mode) == BLEND_MULTIPLY ? function(BLEND_MULTIPLY, __VA_ARGS__)                            \
     : (mode) == BLEND_SCREEN   ? function(BLEND_SCREEN, __VA_ARGS__)                              \
     : (mode) == BLEND_AWAY     ? function(BLEND_AWAY, __VA_ARGS__)                                \
                                : function(BLEND_RECOLOR, __VA_ARGS__))

PORTABLE void mix_samples(enum blend_mode mode, int strength, const uint8_t *restrict base,
                          const uint8_t *restrict over, uint8_t *restrict to, int count)
{
    /* Telling the compiler that an opacity fits 16 bits spares it a wide multiplication. */
    const int weight = mode == BLEND_AWAY ? strength : (int16_t)strength;
    for (int i = 0; i < count; i++)
        to[i] = (uint8_t)blend_sample(mode, base[i], over[i], weight);
}

PORTABLE void mix_planes(enum blend_mode mode, int strength, bool has_alpha,
                         struct planes *restrict base, const struct planes *restrict over,
                         int count)
{
    for (int x = 0; x < count; x++)
        planes_set(
            base, x,
            blend_pixel(mode, strength, has_alpha, planes_get(base, x), planes_get(over, x)));
}

VECTORIZED static void blend_opaque(const struct blend *blend, const uint8_t *base,
                                    const uint8_t *over, uint8_t *to, int count)
{
    WITH_MODE(blend->mode, mix_samples, blend->strength, base, over, to, count);
}

VECTORIZED static void blend_planes(const struct blend *blend, bool has_alpha, struct planes *base,
                                    const struct planes *over, int count)
{
    if (has_alpha)
        WITH_MODE(blend->mode, mix_planes, blend->strength, true, base, over, count);
    else
        WITH_MODE(blend->mode, mix_planes, blend->strength, false, base, over, count);
}

/* `y` is the target's row. */
static void blend_row(const struct step *step, int y)
{
    const struct blend *blend = &step->blend;
    const struct image source = step->source, overlay = blend->overlay, target = step->target;
    const bool has_alpha = channels_have_alpha(source.channels);
    if (!has_alpha && source.channels == overlay.channels) {
        blend_opaque(blend, image_pixel(source, blend->left, y), image_row(overlay, y - blend->top),
                     image_pixel(target, blend->left, y), overlay.width * overlay.channels);
        return;
    }

    struct planes base, over;
    for (int x = 0; x < overlay.width; x += RUN) {
        const int count = min_int(RUN, overlay.width - x);
        planes_load(&base, image_pixel(source, blend->left + x, y), count, source.channels);
        planes_load(&over, image_pixel(overlay, x, y - blend->top), count, overlay.channels);
        blend_planes(blend, has_alpha, &base, &over, count);
        planes_store(&base, image_pixel(target, blend->left + x, y), count, target.channels);
    }
}

static void copy_run(const struct step *step, int from, int to, int y)
{
    pixels_convert(image_pixel(step->source, from, y), step->source.channels,
                   image_pixel(step->target, from, y), step->target.channels, to - from);
}

void cpu_blend(struct cpu_lane *lane, const struct step *step)
{
    (void)lane;
    const struct blend *blend = &step->blend;
    for (int y = 0; y < step->target.height; y++) {
        if (y < blend->top || y >= blend->top + blend->overlay.height) {
            copy_run(step, 0, step->target.width, y);
            continue;
        }
        copy_run(step, 0, blend->left, y);
        blend_row(step, y);
        copy_run(step, blend->left + blend->overlay.width, step->target.width, y);
    }
}
