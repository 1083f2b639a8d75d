/* A PNG's text chunks, which are carried over as they are. */
#pragma once

#include "codec/reader.h"

/* Gathers them in `png_text`, and notes in `left_out` what other chunks hold. */
bool png_keep_text(const struct reading *reading, struct header *header);
