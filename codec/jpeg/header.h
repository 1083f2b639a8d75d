/* Reads the header of a plain JPEG (see scan.h) in the daemon. */
#pragma once

#include "codec/jpeg/scan.h"
#include "codec/reader.h"

#define JPEG_LIBRARY_NAME "libjpeg-turbo"

enum {
    MAX_JPEG_SIDE = 65500, /* libjpeg's limit. */
    /* At an eighth a block is its mean, which is too poor a filter: fine stripes become moire. */
    MAX_JPEG_SHRINK = 4
};

/* Declines every other kind of file, and any flaw: libjpeg-turbo has the last word on those. */
enum verdict jpeg_probe_plain(const struct reading *reading, struct header *header);

/* NULL unless the file is plain. */
static inline const struct jpeg_scan *jpeg_scan_of(const struct picture *picture)
{
    return picture->header->details;
}
