/* A profile made of tables, sampled on a grid. lcms2 does this too, but interpolates slowly. */
#pragma once

#include "image/buffer.h"

struct color_table;

/* For a profile of 1, 3 or 4 colours. NULL if it is broken. The caller frees it with free(). */
struct color_table *color_table_make(struct bytes icc);

/* Takes 16-bit pixels that are `step` samples apart to four bytes that start with sRGB. */
void color_table_convert(const struct color_table *table, const uint16_t *from, size_t step,
                         uint8_t (*to)[4], size_t count);
