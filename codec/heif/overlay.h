/* The canvas of an overlay. Pages are RGB or RGBA, laid out as page_storage(). */
#pragma once

#include "codec/heif/tiles.h"
#include "image/image.h"

/* Makes the whole page one opaque colour. */
void overlay_fill(struct image page, bool wide, const uint16_t color[3]);

/* Lays an area of `layer`, which is RGBA and of the page's size, over the page's colours. */
void overlay_blend(struct image page, struct image layer, bool wide, struct rectangle area,
                   bool premultiplied);
