/* The typeface of `text` and `fps`. All workers share one. */
#pragma once

#include "image/image.h"
#include "image/pool.h"

enum {
    MAX_TEXT_BYTES = 4096
};

/* Shaped text. Positions are in pixels, from the top left of the box around its lines. */
struct text_layout {
    double size;
    int width, height;
    int ink_left, ink_top, ink_width, ink_height;
    uint32_t missing; /* A character that the font lacks, or 0. */
    struct glyph *glyphs;
    int glyph_count;
};

#define DEFAULT_FONT "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"

struct font *font_open(const char *path, struct error *error);
void font_close(struct font *font);

/* `alignment` is 0 for lines flush left, 0.5 for centred and 1 for flush right. */
bool font_lay_out(const struct font *font, const char *text, double size, double alignment,
                  struct pool *pool, struct text_layout *layout, struct error *error);
/* Adds the glyphs' coverage to the last channel of `image`, with the box at `left`, `top`. */
bool font_draw(struct font *font, const struct text_layout *layout, struct image image, int left,
               int top, struct error *error);
/* The pixels of all the glyphs that font_draw() would have to render. */
uint64_t font_work(const struct text_layout *layout, struct shape shape, int left, int top);
