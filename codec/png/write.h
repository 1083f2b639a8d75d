/* What every PNG encoder writes beside the pixels. */
#pragma once

#include "codec/coder.h"
#include "codec/png/header.h"

/* Of one core for a megapixel, at the fast end of what occurs. */
#define PNG_ENCODE_MS 2.0

/* Appends the chunks that stand between IHDR and the first IDAT. */
bool png_append_metadata(const struct encoding *encoding);

/* Appends the signature, IHDR and those chunks. */
bool png_begin_file(const struct encoding *encoding, int depth, enum png_color_type color_type);
/* Appends the zlib stream of the rows, and IEND. */
bool png_end_file(const struct encoding *encoding, struct bytes deflated);
