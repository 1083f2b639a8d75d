/* The two formats that share the HEIF container. */
#pragma once

#include "codec/format.h"

enum {
    USUAL_TILE_PIXELS = 1 << 18 /* Even a tiny picture may be a corner of such a tile. */
};

extern const struct format avif_format, heic_format;
