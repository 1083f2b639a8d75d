/* Lets libtiff read and write a file in memory. */
#pragma once

#include <tiffio.h>

#include "image/buffer.h"

struct tiff_file {
    struct bytes content;
    struct buffer *out; /* When writing: the file, which starts empty. */
    bool big_endian;    /* When writing. */
    size_t position;
    char complaint[160]; /* libtiff's latest error. */
};

/* Writes if `out` is set. NULL on failure. `file` must outlive the handle. */
TIFF *tiff_open(struct tiff_file *file);
