/*
 * HarfBuzz gives the outlines and bitmaps. Cairo's own glyph functions are not used, because they
 * keep what they have drawn, at megabytes for a large glyph and outside any budget.
 */
#include "ops/glyphs.h"

#include <cairo.h>
#include <hb-ot.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/pixel/pixel.h"

#if !HB_VERSION_ATLEAST(7, 0, 0)
#define hb_font_draw_glyph hb_font_get_glyph_shape
#endif

/* The image is drawn in tiles, so that cairo needs little memory whatever its size. */
enum {
    TILE_WIDTH = 2048,
    TILE_HEIGHT = 128
};

static void move_to(hb_draw_funcs_t *funcs, void *cairo, hb_draw_state_t *state, float x, float y,
                    void *unused)
{
    (void)funcs, (void)state, (void)unused;
    cairo_move_to(cairo, x, y);
}

static void line_to(hb_draw_funcs_t *funcs, void *cairo, hb_draw_state_t *state, float x, float y,
                    void *unused)
{
    (void)funcs, (void)state, (void)unused;
    cairo_line_to(cairo, x, y);
}

static void curve_to(hb_draw_funcs_t *funcs, void *cairo, hb_draw_state_t *state, float x1,
                     float y1, float x2, float y2, float x, float y, void *unused)
{
    (void)funcs, (void)state, (void)unused;
    cairo_curve_to(cairo, x1, y1, x2, y2, x, y);
}

static void fill_outline(cairo_t *cairo, const struct glyph *glyph, double scale,
                         hb_draw_funcs_t *pen)
{
    cairo_translate(cairo, glyph->x, glyph->y);
    cairo_scale(cairo, scale, -scale);
    hb_font_draw_glyph(glyph->font, glyph->index, pen, cairo);
    cairo_fill(cairo);
}

struct unread {
    const char *data;
    unsigned size;
};

static cairo_status_t read_png(void *source, unsigned char *data, unsigned size)
{
    struct unread *unread = source;
    if (size > unread->size)
        return CAIRO_STATUS_READ_ERROR;
    memcpy(data, unread->data, size);
    *unread = (struct unread){unread->data + size, unread->size - size};
    return CAIRO_STATUS_SUCCESS;
}

static void paint_picture(cairo_t *cairo, const struct glyph *glyph, double opacity)
{
    hb_blob_t *file = hb_ot_color_glyph_reference_png(glyph->font, glyph->index);
    struct unread unread;
    unread.data = hb_blob_get_data(file, &unread.size);
    cairo_surface_t *picture = cairo_image_surface_create_from_png_stream(read_png, &unread);
    if (cairo_surface_status(picture) == CAIRO_STATUS_SUCCESS) {
        const struct edges ink = glyph->ink;
        cairo_translate(cairo, ink.left, ink.top);
        cairo_scale(cairo, (ink.right - ink.left) / cairo_image_surface_get_width(picture),
                    (ink.bottom - ink.top) / cairo_image_surface_get_height(picture));
        cairo_set_source_surface(cairo, picture, 0, 0);
        cairo_paint_with_alpha(cairo, opacity);
    }
    cairo_surface_destroy(picture);
    hb_blob_destroy(file);
}

/* All the pixels of a glyph if it reaches into an area of the layout, or else 0. */
static double pixels_if_shown(const struct glyph *glyph, struct edges area)
{
    const struct edges ink = glyph->ink;
    const bool shows = ink.right > area.left && ink.left < area.right && ink.bottom > area.top &&
                       ink.top < area.bottom;
    return shows ? ceil(ink.right - ink.left) * ceil(ink.bottom - ink.top) : 0;
}

static struct edges area_of(const struct lettering *lettering, int x, int y, int width, int height)
{
    const int left = x - lettering->left, top = y - lettering->top;
    return (struct edges){left, top, left + width, top + height};
}

uint64_t glyphs_work(const struct lettering *lettering, struct shape shape)
{
    const struct edges area = area_of(lettering, 0, 0, shape.width, shape.height);
    double pixels = 0;
    for (int i = 0; i < lettering->layout->glyph_count; i++)
        pixels += pixels_if_shown(&lettering->layout->glyphs[i], area);
    return (uint64_t)pixels;
}

/* The state of glyphs_draw(). */
struct drawing {
    const struct lettering *lettering;
    hb_draw_funcs_t *pen;
    uint32_t *tile; /* Cairo's pixels: premultiplied, with alpha in the highest byte. */
    const struct deadline *deadline;
    struct error *error;
};

static bool draw_glyphs(const struct drawing *drawing, cairo_t *cairo, struct edges area,
                        bool pictures)
{
    const struct text_layout *layout = drawing->lettering->layout;
    for (int i = 0; i < layout->glyph_count; i++) {
        const struct glyph *glyph = &layout->glyphs[i];
        if (glyph->is_picture != pictures || pixels_if_shown(glyph, area) == 0)
            continue;
        if (!deadline_allows(drawing->deadline, drawing->error))
            return false;
        cairo_save(cairo);
        if (pictures)
            paint_picture(cairo, glyph, drawing->lettering->color.alpha / 255.0);
        else
            fill_outline(cairo, glyph, layout->scale, drawing->pen);
        cairo_restore(cairo);
    }
    return true;
}

static void set_paint(cairo_t *cairo, cairo_operator_t how, struct rgba color)
{
    cairo_set_operator(cairo, how);
    cairo_set_source_rgba(cairo, color.red / 255.0, color.green / 255.0, color.blue / 255.0,
                          color.alpha / 255.0);
}

/* Coverage is added up and then coloured, so that glyphs which touch or overlap show no seam. */
static bool draw_area(const struct drawing *drawing, cairo_t *cairo, struct edges area)
{
    const struct lettering *lettering = drawing->lettering;
    cairo_translate(cairo, -area.left, -area.top);
    set_paint(cairo, CAIRO_OPERATOR_ADD, (struct rgba){.alpha = 255});
    if (!draw_glyphs(drawing, cairo, area, false))
        return false;
    set_paint(cairo, CAIRO_OPERATOR_IN, lettering->color);
    cairo_paint(cairo);
    cairo_set_operator(cairo, CAIRO_OPERATOR_OVER);
    if (!draw_glyphs(drawing, cairo, area, true))
        return false;

    const struct edges box = lettering->box;
    const double left = fmax(box.left, area.left), top = fmax(box.top, area.top);
    set_paint(cairo, CAIRO_OPERATOR_DEST_OVER, lettering->box_color);
    cairo_rectangle(cairo, left, top, fmax(fmin(box.right, area.right) - left, 0),
                    fmax(fmin(box.bottom, area.bottom) - top, 0));
    cairo_fill(cairo);
    return cairo_status(cairo) == CAIRO_STATUS_SUCCESS ||
           error_set(drawing->error, ERROR_INTERNAL, "cairo failed to draw: %s",
                     cairo_status_to_string(cairo_status(cairo)));
}

PORTABLE void unpremultiply(const uint32_t *restrict from, uint8_t *restrict to, int channels,
                            int count)
{
    for (int x = 0; x < count; x++) {
        const struct pixel bgra = pixel_unpack(from[x]);
        const float gain = 255.0f / (float)max_int(bgra.alpha, 1);
        pixel_store(to + (size_t)x * (size_t)channels, channels,
                    (struct pixel){round_byte(gain * (float)bgra.blue),
                                   round_byte(gain * (float)bgra.green),
                                   round_byte(gain * (float)bgra.red), bgra.alpha});
    }
}

VECTORIZED static void store_tile(const uint32_t *tile, struct image part)
{
    for (int y = 0; y < part.height; y++, tile += part.width) {
        if (part.channels == 2)
            unpremultiply(tile, image_row(part, y), 2, part.width);
        else
            unpremultiply(tile, image_row(part, y), 4, part.width);
    }
}

static bool draw_tile(const struct drawing *drawing, struct image image, int x, int y)
{
    struct image part = image;
    part.pixels = image_row(image, y) + (size_t)x * (size_t)image.channels;
    part.width = min_int(image.width - x, TILE_WIDTH);
    part.height = min_int(image.height - y, TILE_HEIGHT);
    memset(drawing->tile, 0, shape_pixels(image_shape(part)) * sizeof *drawing->tile);

    cairo_surface_t *surface =
        cairo_image_surface_create_for_data((unsigned char *)drawing->tile, CAIRO_FORMAT_ARGB32,
                                            part.width, part.height, 4 * part.width);
    cairo_t *cairo = cairo_create(surface);
    const bool drawn =
        deadline_allows(drawing->deadline, drawing->error) &&
        draw_area(drawing, cairo, area_of(drawing->lettering, x, y, part.width, part.height));
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    store_tile(drawing->tile, part);
    return drawn;
}

bool glyphs_draw(const struct lettering *lettering, struct image image,
                 const struct deadline *deadline, struct error *error)
{
    const size_t tile_pixels =
        (size_t)min_int(image.width, TILE_WIDTH) * (size_t)min_int(image.height, TILE_HEIGHT);
    uint32_t *tile = malloc(tile_pixels * sizeof *tile);
    if (!tile)
        return error_no_memory(error);
    const struct drawing drawing = {lettering, hb_draw_funcs_create(), tile, deadline, error};
    hb_draw_funcs_set_move_to_func(drawing.pen, move_to, NULL, NULL);
    hb_draw_funcs_set_line_to_func(drawing.pen, line_to, NULL, NULL);
    hb_draw_funcs_set_cubic_to_func(drawing.pen, curve_to, NULL, NULL);

    bool drawn = true;
    for (int y = 0; drawn && y < image.height; y += TILE_HEIGHT)
        for (int x = 0; drawn && x < image.width; x += TILE_WIDTH)
            drawn = draw_tile(&drawing, image, x, y);
    hb_draw_funcs_destroy(drawing.pen);
    free(tile);
    return drawn;
}
