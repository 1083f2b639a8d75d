/* Text on the image. */
#pragma once

#include "ops/font.h"
#include "ops/gravity.h"

/* clang-format off */
#define CAPTION_PARAMS \
    {"size", PARAM_NUMBER, 1, 2000, .fallback = "24", .help = "The font's size, in pixels."}, \
    {"color", PARAM_COLOR, .fallback = "ffffff", .help = "The text's colour."}, \
    {"gravity", PARAM_WORD, .words = gravity_words, .fallback = "northwest", \
     .help = "Where the text goes, and how its lines align. What leaves the image is cut off."}, \
    OFFSET_PARAM("x", "10", "left"), \
    OFFSET_PARAM("y", "10", "top")
/* clang-format on */

/* `values` are those of CAPTION_PARAMS. */
bool caption_draw(struct planner *planner, const char *text, const struct value *values);
