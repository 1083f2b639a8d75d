/* STEP_BLEND. */
#include "ops/pixel/blend.h"

#include "cpu/planes.h"

/* Calls `function` with the mode, which is no mask, as a constant first argument. */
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
    if (blend->mode == BLEND_MASK)
        mix_planes(BLEND_MASK, blend->strength, true, base, over, count);
    else if (blend->mode == BLEND_GRAY_MASK)
        mix_planes(BLEND_GRAY_MASK, blend->strength, true, base, over, count);
    else if (has_alpha)
        WITH_MODE(blend->mode, mix_planes, blend->strength, true, base, over, count);
    else
        WITH_MODE(blend->mode, mix_planes, blend->strength, false, base, over, count);
}

/* Blends a run of the target's row `y`, all of which lies under the overlay. */
static void blend_covered(const struct step *step, int left, int right, int y)
{
    const struct blend *blend = &step->blend;
    const struct image source = step->source, overlay = blend->overlay, target = step->target;
    const bool has_alpha = channels_have_alpha(target.channels);
    if (!has_alpha && source.channels == overlay.channels) {
        blend_opaque(blend, image_pixel(source, left, y),
                     image_pixel(overlay, left - blend->left, y - blend->top),
                     image_pixel(target, left, y), (right - left) * overlay.channels);
        return;
    }

    struct planes base, over;
    for (int x = left; x < right; x += RUN) {
        const int count = min_int(RUN, right - x);
        planes_load(&base, image_pixel(source, x, y), count, source.channels);
        planes_load(&over, image_pixel(overlay, x - blend->left, y - blend->top), count,
                    overlay.channels);
        blend_planes(blend, has_alpha, &base, &over, count);
        planes_store(&base, image_pixel(target, x, y), count, target.channels);
    }
}

static void copy_uncovered(const struct step *step, int left, int right, int y)
{
    pixels_convert(image_pixel(step->source, left, y), step->source.channels,
                   image_pixel(step->target, left, y), step->target.channels, right - left);
}

static void blend_run(const struct step *step, int x, int y, int count, void *unused)
{
    (void)unused;
    const struct blend *blend = &step->blend;
    const int left = max_int(x, blend->left);
    const int right = min_int(x + count, blend->left + blend->overlay.width);
    if (y < blend->top || y >= blend->top + blend->overlay.height || left >= right) {
        copy_uncovered(step, x, x + count, y);
        return;
    }
    copy_uncovered(step, x, left, y);
    blend_covered(step, left, right, y);
    copy_uncovered(step, right, x + count, y);
}

void cpu_blend(struct cpu_lane *lane, const struct step *step)
{
    cpu_walk(lane, step,
             (struct walk){step->target.width, step->target.height, LONG_RUN, 1, blend_run});
}
