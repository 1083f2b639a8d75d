/* Writes a PNG whose pixels are indices, or grays of fewer than 8 bits. */
#pragma once

#include "codec/coder.h"

/* Declines an image with too many colours, unless the options ask for a palette. */
enum verdict png_write_few_colors(const struct encoding *encoding);

/* The most colours for which a palette makes this image smaller. */
int png_few_colors_limit(struct image image);
