/* Text on the image. */
#pragma once

#include "ops/gravity.h"

enum {
    MAX_TEXT_BYTES = 4096
};

/* clang-format off */
#define CAPTION_PARAMS \
    {"size", PARAM_NUMBER, 1, 2000, .fallback = "24", .help = "The font's size, in pixels."}, \
    {"color", PARAM_COLOR, .fallback = "ffffff", .help = "The text's colour."}, \
    {"gravity", PARAM_WORD, .words = gravity_words, .fallback = "northwest", \
     .help = "Where the text goes, and how its lines align. What leaves the image is cut off, " \
             "with a warning."}, \
    OFFSET_PARAM("x", "10", "left"), \
    OFFSET_PARAM("y", "10", "top"), \
    {"font", PARAM_TEXT, 1, 100, \
     .help = "An installed family, a style or both, such as DejaVu Serif Bold. Without it, the " \
             "daemon's own font."}, \
    {"box", PARAM_COLOR, .help = "The colour of a box behind the text."}, \
    {"padding", PARAM_INTEGER, 0, 10000, .fallback = "0", \
     .help = "The margin between the text and the edges of its box, in pixels. gravity, x and y " \
             "place the box."}
/* clang-format on */

/* `values` are those of CAPTION_PARAMS. Lines wrap at `width`, unless that is 0. */
bool caption_draw(struct planner *planner, const char *text, int width, const struct value *values);
