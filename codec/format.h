/* The file formats, and what each can hold. */
#pragma once

#include "image/buffer.h"

enum format {
    FORMAT_JPEG,
    FORMAT_PNG,
    FORMAT_WEBP,
    FORMAT_AVIF,
    FORMAT_TIFF,
    FORMAT_BMP,
    FORMAT_TGA,
    FORMAT_PNM,
    FORMAT_GIF,
    FORMAT_HEIC,
    FORMAT_COUNT
};

struct format_traits {
    const char *name;
    const char *alias; /* Or NULL. */
    const char *extension;
    const char *media_type;
    bool readable, writable; /* By this build. */
    bool holds_alpha;        /* As we write it. */
    bool holds_frames;       /* As we write it. */
};

extern const struct format_traits formats[FORMAT_COUNT];
