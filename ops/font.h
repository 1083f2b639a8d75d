/* The typeface of `text` and `fps`. All workers share one. */
#pragma once

#include "image/error.h"

#define DEFAULT_FONT "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"

struct font *font_open(const char *path, struct error *error);
void font_close(struct font *font);
