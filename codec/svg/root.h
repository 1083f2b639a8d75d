/* Finds an SVG's first tag, which tells the format and the size. */
#pragma once

#include "codec/binary.h"

enum {
    SVG_OPENING_BYTES = 16 << 10
};

/* Illustrator offers to save so. */
bool svg_is_utf16(struct bytes file);

/* The file itself or, if it is gzipped or in UTF-16, as much of its start as `room` holds. */
struct bytes svg_opening(struct bytes file, uint8_t room[SVG_OPENING_BYTES]);

/* The text from the name of the root element on, if that is `svg`. Otherwise its data is NULL. */
struct bytes svg_root(struct bytes text);

/* The offset of the `>` that ends the tag, or the size of `tag` if it is cut off. */
size_t svg_tag_end(struct bytes tag);
