/*
 * Some programs write wrong checksums on IDAT chunks. The zlib stream's own then vouches for them.
 */
#pragma once

#include "image/buffer.h"
#include "image/image.h"

/* Whether any is wrong although the data, of an image of `shape`, is whole. */
bool png_only_checksums_are_wrong(struct bytes file, struct shape shape);
