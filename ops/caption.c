#include "ops/caption.h"

#include "ops/compose.h"
#include "ops/pixel/pixel.h"

enum {
    SIZE,
    COLOR,
    GRAVITY
};

/* A limit for the whole request, since glyphs are drawn during planning, which no deadline stops.
 */
enum {
    MAX_DRAWN_PIXELS = 100 * 1000 * 1000
};

/* Gives the pixels, whose alpha holds the glyphs' coverage, their colour. */
static void tint(struct image image, struct rgba color)
{
    for (int y = 0; y < image.height; y++) {
        uint8_t *samples = image_row(image, y);
        for (int x = 0; x < image.width; x++, samples += image.channels) {
            struct pixel pixel = pixel_of(color);
            pixel.alpha = divide_by_255(color.alpha * samples[image.channels - 1]);
            pixel_store(samples, image.channels, pixel);
        }
    }
}

/* The part of the image that gets ink, or one pixel if none does. */
static struct rect inked_part(struct planner *planner, const struct text_layout *layout,
                              struct rect box)
{
    const struct shape shape = layer_shape(&planner->image);
    struct rect ink = {box.left + layout->ink_left, box.top + layout->ink_top, layout->ink_width,
                       layout->ink_height};
    if (rect_clip(&ink, shape))
        return ink;
    if (layout->ink_width > 0)
        warnings_add(planner->warnings, "text: all of it lies outside the image");
    return (struct rect){0, 0, 1, 1};
}

bool caption_draw(struct planner *planner, const char *text, const struct value *values)
{
    struct font *font = planner->input->font;
    if (!font)
        return planner_refuse(planner, "this daemon has no font; see its setting 'font'");
    struct text_layout layout;
    if (!font_lay_out(font, text, values[SIZE].number, gravity_across(values[GRAVITY].integer),
                      planner->steps.pool, &layout, planner->error))
        return false;
    if (layout.missing)
        warnings_add(planner->warnings, "text: the font has no glyph for U+%04X", layout.missing);

    const struct rect box =
        gravity_place(&values[GRAVITY], layer_shape(&planner->image), layout.width, layout.height);
    const struct rect ink = inked_part(planner, &layout, box);
    const struct rgba color = values[COLOR].color;
    const struct shape shape = {ink.width, ink.height, rgba_is_gray(color) ? 2 : 4};
    const int left = box.left - ink.left, top = box.top - ink.top;

    planner->drawn_pixels += font_work(&layout, shape, left, top);
    if (planner->drawn_pixels > MAX_DRAWN_PIXELS)
        return error_set(planner->error, ERROR_TOO_EXPENSIVE,
                         "the glyphs cover more than %d pixels; use less text or a smaller size",
                         MAX_DRAWN_PIXELS);
    struct place place;
    void *pixels = steps_table(&planner->steps, shape_bytes(shape), &place);
    if (!pixels || !font_draw(font, &layout, image_at(pixels, shape), left, top, planner->error))
        return false;
    tint(image_at(pixels, shape), color);
    return compose_blend(planner, layer_of(view_at(place, shape)), ink.left, ink.top, BLEND_OVER,
                         1);
}
