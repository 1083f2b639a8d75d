#include "ops/caption.h"

#include <math.h>

#include "ops/compose.h"
#include "ops/glyphs.h"

enum {
    SIZE,
    COLOR,
    GRAVITY,
    X,
    Y,
    FONT,
    BOX,
    PADDING
};

/* For the whole request. Glyphs are drawn during planning, before its cost has been estimated. */
enum {
    MAX_DRAWN_PIXELS = 100 * 1000 * 1000
};

/* The pixels of the image that a part of the layout touches. */
static struct rect rect_of(const struct lettering *lettering, struct edges edges)
{
    const int left = (int)floor(edges.left), top = (int)floor(edges.top);
    return (struct rect){lettering->left + left, lettering->top + top,
                         (int)ceil(edges.right) - left, (int)ceil(edges.bottom) - top};
}

static void warn_of_losses(struct planner *planner, const struct lettering *lettering)
{
    const struct text_layout *layout = lettering->layout;
    if (layout->missing)
        warnings_add(planner->warnings, "text: no font has a glyph for U+%04X", layout->missing);
    /* After a trim, the image's size is known only once there is a picture. */
    if (layout->glyph_count == 0 || planner->size_is_bound)
        return;
    const struct rect ink = rect_of(lettering, layout->ink);
    struct rect shown = ink;
    if (!rect_clip(&shown, layer_shape(&planner->image)))
        warnings_add(planner->warnings, "text: all of it lies outside the image");
    else if (shown.width < ink.width || shown.height < ink.height)
        warnings_add(planner->warnings, "text: some of it lies outside the image");
}

/* The part of the image that gets ink or the box, or one pixel if none does. */
static struct rect painted_part(const struct lettering *lettering, struct shape shape)
{
    struct edges all = lettering->layout->ink;
    if (lettering->box_color.alpha > 0)
        all = edges_join(all, lettering->box);
    struct rect part = rect_of(lettering, all);
    return rect_clip(&part, shape) ? part : (struct rect){0, 0, 1, 1};
}

static bool draw(struct planner *planner, struct lettering lettering)
{
    const struct rect part = painted_part(&lettering, layer_shape(&planner->image));
    const bool gray = rgba_is_gray(lettering.color) && rgba_is_gray(lettering.box_color) &&
                      !lettering.layout->has_pictures;
    const struct shape shape = {part.width, part.height, gray ? 2 : 4};
    lettering.left -= part.left;
    lettering.top -= part.top;

    planner->drawn_pixels += glyphs_work(&lettering, shape);
    if (planner->drawn_pixels > MAX_DRAWN_PIXELS)
        return error_set(planner->error, ERROR_TOO_EXPENSIVE,
                         "the glyphs cover more than %d pixels; use less text or a smaller size",
                         MAX_DRAWN_PIXELS);
    struct place place;
    void *pixels = steps_table(&planner->steps, shape_bytes(shape), &place);
    const bool will_plan_again = planner->needs_picture && !planner->context;
    return pixels &&
           (will_plan_again || glyphs_draw(&lettering, image_at(pixels, shape),
                                           planner->input->deadline, planner->error)) &&
           compose_blend(planner, layer_of(view_at(place, shape)), part.left, part.top, BLEND_OVER,
                         1);
}

bool caption_draw(struct planner *planner, const char *text, int width, const struct value *values)
{
    struct font *font = planner->input->font;
    if (!font)
        return planner_refuse(planner, "this daemon has no font; see its setting 'font'");
    const struct text_style style = {.font = values[FONT].given ? values[FONT].text : NULL,
                                     .size = values[SIZE].number,
                                     .width = width,
                                     .alignment = gravity_across(values[GRAVITY].integer)};
    struct text_layout layout;
    if (!deadline_allows(planner->input->deadline, planner->error) ||
        !typeset(font, text, style, &layout, planner->error))
        return false;

    const int padding = values[PADDING].integer;
    const struct rect box = gravity_place(&values[GRAVITY], layer_shape(&planner->image),
                                          layout.width + 2 * padding, layout.height + 2 * padding);
    const struct lettering lettering = {
        .layout = &layout,
        .left = box.left + padding,
        .top = box.top + padding,
        .color = values[COLOR].color,
        .box = {-padding, -padding, layout.width + padding, layout.height + padding},
        .box_color = values[BOX].given ? values[BOX].color : (struct rgba){0}};
    warn_of_losses(planner, &lettering);
    const bool drawn = draw(planner, lettering);
    text_layout_clear(&layout);
    return drawn;
}
