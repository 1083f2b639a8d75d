/* Writes a PNG whose pixels are indices, or grays of fewer than 8 bits. */
#pragma once

#include "codec/coder.h"

/* Declines an image that has too many colours for that, unless the options ask for a palette. */
enum verdict png_write_few_colors(const struct encoding *encoding);

/* The most colours that such an image may have for that. */
int png_few_colors_limit(struct image image);
