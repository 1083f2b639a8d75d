#include "ops/typeset.h"

#include <hb-ot.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "image/portable.h"
#include "ops/typesetter.h"

enum {
    /*
     * All text is set at this size, without hinting, and then scaled. So Pango's caches do not grow
     * with the sizes that requests name, and its 32-bit positions hold the longest line.
     */
    SETTING_SIZE = 32 * PANGO_SCALE,
    /* Pango shapes the rest of a paragraph anew for each line. This limits bytes times lines. */
    MAX_WRAPPING_WORK = 500000,
    LAYOUT_WEAR = 64 /* What a layout may add to the caches beside its glyphs, counted as glyphs. */
};

/* The state of typeset(). */
struct page {
    struct typesetter *typesetter;
    struct text_layout *layout;
    GArray *glyphs;
    double x, y;
};

/* How far a line reaches above and below its baseline, and the gap after it, in whole pixels. */
struct line_extents {
    double ascent, descent, gap;
};

static hb_font_t *use_font(struct page *page, PangoFont *font)
{
    if (!g_hash_table_contains(page->typesetter->fonts_used, font))
        g_hash_table_add(page->typesetter->fonts_used, g_object_ref(font));
    return pango_font_get_hb_font(font);
}

static void make_room(struct page *page, PangoFont *font, struct line_extents *line)
{
    if (!font)
        return;
    const double scale = page->layout->scale;
    hb_font_extents_t extents;
    hb_font_get_h_extents(use_font(page, font), &extents);
    line->ascent = fmax(line->ascent, ceil(scale * extents.ascender));
    line->descent = fmax(line->descent, ceil(-scale * extents.descender));
    line->gap = fmax(line->gap, round(scale * extents.line_gap));
}

static void add_glyph(struct page *page, hb_font_t *font, const PangoGlyphInfo *info)
{
    struct text_layout *layout = page->layout;
    const bool unknown = info->glyph & PANGO_GLYPH_UNKNOWN_FLAG;
    if (unknown && !layout->missing)
        layout->missing = info->glyph & ~PANGO_GLYPH_UNKNOWN_FLAG;
    const uint32_t index = unknown ? 0 : info->glyph;
    hb_glyph_extents_t ink;
    if (!font || !hb_font_get_glyph_extents(font, index, &ink) || ink.width == 0)
        return;

    const double scale = layout->scale;
    const double x = page->x + scale * info->geometry.x_offset;
    const double y = page->y + scale * info->geometry.y_offset;
    const struct glyph glyph = {.font = hb_font_reference(font),
                                .index = index,
                                .is_picture = hb_ot_color_has_png(hb_font_get_face(font)),
                                .x = x,
                                .y = y,
                                .ink = {x + scale * ink.x_bearing, y - scale * ink.y_bearing,
                                        x + scale * (ink.x_bearing + ink.width),
                                        y - scale * (ink.y_bearing + ink.height)}};
    layout->ink = page->glyphs->len > 0 ? edges_join(layout->ink, glyph.ink) : glyph.ink;
    layout->has_pictures |= glyph.is_picture;
    g_array_append_val(page->glyphs, glyph);
}

static double line_width(const PangoLayoutLine *line)
{
    double width = 0;
    for (const GSList *run = line->runs; run; run = run->next)
        width += pango_glyph_string_get_width(((PangoLayoutRun *)run->data)->glyphs);
    return width;
}

static void add_run(struct page *page, const PangoLayoutRun *run)
{
    PangoFont *font = run->item->analysis.font;
    hb_font_t *shapes = font ? use_font(page, font) : NULL;
    for (int i = 0; i < run->glyphs->num_glyphs; i++) {
        const PangoGlyphInfo *info = &run->glyphs->glyphs[i];
        if (info->glyph != PANGO_GLYPH_EMPTY)
            add_glyph(page, shapes, info);
        page->x += page->layout->scale * info->geometry.width;
    }
}

static double widest_line(PangoLayout *set)
{
    double widest = 0;
    for (const GSList *line = pango_layout_get_lines_readonly(set); line; line = line->next)
        widest = fmax(widest, line_width(line->data));
    return widest;
}

static void add_lines(struct page *page, PangoLayout *set, double alignment)
{
    struct text_layout *layout = page->layout;
    g_autoptr(PangoFont) chosen =
        pango_context_load_font(page->typesetter->context, pango_layout_get_font_description(set));
    struct line_extents least = {0};
    make_room(page, chosen, &least);
    layout->width = (int)ceil(layout->scale * widest_line(set));

    for (const GSList *each = pango_layout_get_lines_readonly(set); each; each = each->next) {
        const PangoLayoutLine *line = each->data;
        struct line_extents extents = least;
        for (const GSList *run = line->runs; run; run = run->next)
            make_room(page, ((PangoLayoutRun *)run->data)->item->analysis.font, &extents);
        page->x = alignment * (layout->width - layout->scale * line_width(line));
        page->y += extents.ascent;
        for (const GSList *run = line->runs; run; run = run->next)
            add_run(page, run->data);
        layout->height = (int)(page->y + extents.descent);
        page->y += extents.descent + extents.gap;
    }
}

/* Pango would add a hyphen wherever it breaks a word, in a URL too. Only a soft hyphen gets one. */
static void limit_hyphens(PangoLayout *set)
{
    static const char soft_hyphen[] = "\u00ad";
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    const char *text = pango_layout_get_text(set);
    for (const char *start = text, *end; *start; start = end) {
        const char *found = strstr(start, soft_hyphen);
        end = found ? found + strlen(soft_hyphen) : start + strlen(start);
        /* The attribute applies inside its range, and not at the range's ends. */
        PangoAttribute *none = pango_attr_insert_hyphens_new(false);
        none->start_index = (guint)(start - text);
        none->end_index = (guint)(end - text);
        pango_attr_list_insert(attributes, none);
    }
    pango_layout_set_attributes(set, attributes);
}

/* `width` is in Pango's units. */
static bool wrap(PangoLayout *set, double width, struct error *error)
{
    const double bytes = (double)strlen(pango_layout_get_text(set));
    if (bytes * bytes > MAX_WRAPPING_WORK &&
        bytes * fmin(widest_line(set) / width, bytes) > MAX_WRAPPING_WORK)
        return error_set(error, ERROR_TOO_EXPENSIVE,
                         "the text would wrap into too many lines; use less text, a smaller size "
                         "or a larger width");
    limit_hyphens(set);
    pango_layout_set_wrap(set, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_width(set, width < INT_MAX / 2 ? (int)width : -1);
    return true;
}

/* A tab counts as a space, and a line break at the very end starts no line. */
static void set_text(PangoLayout *set, const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "\t", ' ');
    size_t length = strlen(plain);
    length -= length > 0 && plain[length - 1] == '\n';
    length -= length > 0 && plain[length - 1] == '\r';
    pango_layout_set_text(set, plain, (int)length);
}

bool typeset(struct font *font, const char *text, struct text_style style,
             struct text_layout *layout, struct error *error)
{
    g_autoptr(PangoFontDescription) description = font_describe(font, style.font, error);
    if (!description)
        return false;
    pango_font_description_set_absolute_size(description, SETTING_SIZE);
    *layout = (struct text_layout){.scale = style.size / SETTING_SIZE};

    struct page page = {font_take_typesetter(font), layout,
                        g_array_new(false, false, sizeof(struct glyph))};
    PangoLayout *set = pango_layout_new(page.typesetter->context);
    pango_layout_set_font_description(set, description);
    set_text(set, text);
    const bool fits = style.width == 0 || wrap(set, style.width / layout->scale, error);
    if (fits)
        add_lines(&page, set, style.alignment);
    g_object_unref(set);
    /* A refused text has filled the caches too, with fonts that were not counted. */
    page.typesetter->glyphs_set += fits ? LAYOUT_WEAR + strlen(text) : INT_MAX;
    font_return_typesetter(font, page.typesetter);

    layout->glyph_count = (int)page.glyphs->len;
    layout->glyphs = (struct glyph *)g_array_free(page.glyphs, !fits);
    return fits;
}

void text_layout_clear(struct text_layout *layout)
{
    for (int i = 0; i < layout->glyph_count; i++)
        hb_font_destroy(layout->glyphs[i].font);
    g_free(layout->glyphs);
}
