/* What every PNG encoder writes beside the pixels. */
#pragma once

#include "codec/coder.h"

/* Appends the chunks that stand between IHDR and the first IDAT. */
bool png_append_metadata(const struct encoding *encoding);
