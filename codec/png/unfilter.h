/* Undoes PNG's filters, several rows at a time. libpng does it a byte at a time. */
#pragma once

#include "image/portable.h"

enum {
    PNG_BAND = 8,
    PNG_MARGIN = (PNG_BAND + 1) * 8 /* Bytes that are touched beyond either end of a row. */
};

/*
 * `coded` is a band of rows, each a filter type and `size` bytes, of which a pixel takes `step`.
 * `rows[0]` is the row above them, and the others get the result. False if a type is unknown.
 */
bool png_unfilter(const uint8_t *coded, uint8_t *const rows[PNG_BAND + 1], ptrdiff_t size,
                  ptrdiff_t step);
