/* Writes AVIF with libavif, which cannot be stopped and so runs in the helper alone. */
#pragma once

#include "codec/encoding.h"

enum verdict avif_encode(const struct encoding *encoding) IN_HELPER;

/* libaom's search for repeated blocks pays on text, but takes much time and memory. */
static inline bool avif_may_copy_blocks(const struct encoding *encoding)
{
    return encoding->options.effort == EFFORT_BEST && encoding->frame_count == 1 &&
           encoding_pixels(encoding) <= 4000000;
}
