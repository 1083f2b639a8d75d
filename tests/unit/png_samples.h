/* Pictures, and the zlib streams that many compressors make of them. */
#pragma once

#include <glib.h>

#include "image/buffer.h"
#include "image/image.h"

enum motif {
    MOTIF_PHOTO,
    MOTIF_SCREENSHOT,
    MOTIF_EDGES,
    MOTIF_GRADIENT,
    MOTIF_NOISE,
    MOTIF_FLAT,
    MOTIFS
};

/* Free its pixels with g_free(). */
struct image paint_motif(enum motif motif, struct shape shape);

/* The rows as a PNG stores them, all with one filter, or with any if `filter` is -1. */
GByteArray *filter_rows(struct image image, int filter);

enum compressor {
    BY_ZLIB,         /* Its setting is a level, plus 10 times a strategy. */
    BY_ZLIB_FLUSHES, /* With a flush after every so many bytes, and a new level each time. */
    BY_LIBDEFLATE,
    BY_ISAL,
    BY_ZOPFLI,
    BY_STB,
    BY_RASTERD,
};

GByteArray *compress_rows(struct bytes rows, enum compressor compressor, int setting);
