/* The fonts of `text` and `fps`: the daemon's own, and those that are installed. */
#pragma once

#include "image/error.h"

#define DEFAULT_FONT "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"

/* `path` is the file of the daemon's own font. All workers share the result. */
struct font *font_open(const char *path, struct error *error);
void font_close(struct font *font);
