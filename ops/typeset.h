/* Turns text into placed glyphs. Pango chooses the fonts, shapes the text and breaks the lines. */
#pragma once

#include <hb.h>
#include <math.h>

#include "ops/font.h"

struct text_style {
    const char *font; /* See font_describe(). */
    double size;      /* In pixels, like all that follows. */
    int width;        /* At which lines wrap, or 0. */
    double alignment; /* 0 for lines flush left, 0.5 for centred and 1 for flush right. */
};

struct edges {
    double left, top, right, bottom;
};

static inline struct edges edges_join(struct edges a, struct edges b)
{
    return (struct edges){fmin(a.left, b.left), fmin(a.top, b.top), fmax(a.right, b.right),
                          fmax(a.bottom, b.bottom)};
}

struct glyph {
    hb_font_t *font;
    uint32_t index;
    bool is_picture; /* It is a bitmap with colours of its own, as emoji are. */
    double x, y;     /* Its origin. */
    struct edges ink;
};

/* Positions are from the top left of the box around the lines. */
struct text_layout {
    double scale; /* Pixels to one unit of the glyphs' fonts. */
    int width, height;
    struct edges ink;
    bool has_pictures;
    uint32_t missing;     /* A character that no font has, or 0. */
    struct glyph *glyphs; /* Those with ink. */
    int glyph_count;
};

/* Call text_layout_clear() afterwards, unless this fails. */
bool typeset(struct font *font, const char *text, struct text_style style,
             struct text_layout *layout, struct error *error);
void text_layout_clear(struct text_layout *layout);
