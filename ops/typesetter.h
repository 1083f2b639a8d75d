/* Pango's state, which serves one thread at a time. font.c lends it out. */
#pragma once

#include <pango/pango.h>

#include "ops/font.h"

struct typesetter {
    PangoContext *context;
    /* Pango's caches only grow. These two say how far, so that it can be replaced in time. */
    GHashTable *fonts_used;
    size_t glyphs_set;
};

struct typesetter *font_take_typesetter(struct font *font);
void font_return_typesetter(struct font *font, struct typesetter *typesetter);

/* `name` is an installed family, a style or both; or NULL for the daemon's own font. */
PangoFontDescription *font_describe(const struct font *font, const char *name, struct error *error);
