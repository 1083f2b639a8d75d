/* What JPEG XL's description, its reader and its writer share. */
#pragma once

#include "codec/encoding.h"

/* At effort=best, libjxl keeps a copy of each small mark. Dense text has fewer than are allowed. */
enum {
    JXL_MARK_BYTES = 16 << 10,
    JXL_PIXELS_PER_MARK = 64
};

/* libjxl allocates for whole groups of 256 by 256 pixels, which matters in a thin image. */
static inline size_t jxl_group_pixels(struct shape shape)
{
    return align_up((size_t)shape.width, 256) * align_up((size_t)shape.height, 256);
}

enum verdict jxl_encode(const struct encoding *encoding) IN_HELPER;
