/* What the readers of SVG and PDF share. Each is linked into a program of its own, with main.c. */
#pragma once

#include <cairo.h>

#include "codec/reader.h"

/* Each reader defines these two. */
/* Draws a sample before confinement, so that its library loads and sets up all that it needs. */
void document_warm_up(void);
/* A folder of tables that fonts need, or NULL. */
extern const char *const document_font_data;

/* The page's size is in units of which an inch has `own_dpi`. It has 4 channels or 3. */
bool document_add_page(const struct reading *reading, struct header *header, struct exact_size size,
                       double own_dpi, int channels);

/*
 * Gives a context in which `size` covers the image, which must be zeros and have room for four
 * channels. Without alpha it starts white. document_finish() ends it, and leaves what was drawn in
 * the image.
 */
cairo_t *document_start(struct image image, struct exact_size size);
bool document_finish(const struct reading *reading, cairo_t *cairo, struct image image);
