/* What a PNG's PLTE and tRNS chunks make of its stored pixels. */
#pragma once

#include "image/buffer.h"
#include "image/color.h"

/* For a file of indices, or of grays of up to 8 bits. False if its palette is missing. */
bool png_read_palette(struct bytes file, struct rgba palette[256]);

/* The transparent colour of an 8-bit RGB file, red lowest. Without one, it has over 24 bits. */
uint32_t png_color_key(struct bytes file);
