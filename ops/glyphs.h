/* Draws placed glyphs, with cairo. */
#pragma once

#include "image/color.h"
#include "image/deadline.h"
#include "image/image.h"
#include "ops/typeset.h"

struct lettering {
    const struct text_layout *layout;
    int left, top; /* Where the layout lies in the image. */
    struct rgba color;
    struct edges box; /* In the layout's positions, and on whole pixels. */
    struct rgba box_color;
};

/* The pixels of all the glyphs that glyphs_draw() would have to render. */
uint64_t glyphs_work(const struct lettering *lettering, struct shape shape);
/* Writes all of `image`, which has alpha. */
bool glyphs_draw(const struct lettering *lettering, struct image image,
                 const struct deadline *deadline, struct error *error);
