/* What the decoders of AV1 and HEVC have in common. */
#pragma once

#include "codec/heif/paint.h"

struct tile_job {
    const struct tile *tile;
    const struct image *pages; /* One for each of the tile's first samples. */
    int page_count;
    bool wide;
    bool rough;
    int threads; /* 1 is the caller's own. */
};

struct tile_decoder {
    const char *name;
    /* Decodes the tile's samples, and paints each on its page. */
    enum outcome (*decode)(const struct tile_job *job);
    /* The most that one call allocates. */
    size_t (*bytes)(const struct bitstream *bitstream);
};

extern const struct tile_decoder av1_decoder, hevc_decoder;
