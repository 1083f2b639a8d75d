/* What JPEG XL's description, its reader and its writer share. */
#pragma once

#include "codec/encoding.h"

/* libjxl allocates for whole groups of 256 by 256 pixels, which matters in a thin image. */
static inline size_t jxl_group_pixels(struct shape shape)
{
    return align_up((size_t)shape.width, 256) * align_up((size_t)shape.height, 256);
}

enum verdict jxl_encode(const struct encoding *encoding) IN_HELPER;
