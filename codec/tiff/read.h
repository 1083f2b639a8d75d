/* The parts of the TIFF reader. */
#pragma once

#include "codec/reader.h"
#include "codec/tiff/file.h"

struct tiff_layout {
    uint16_t depth, samples, format, photometric;
    bool planar;
    bool direct;          /* Else through libtiff's RGBA interface. */
    uint16_t *palette[3]; /* Or NULL. */
    struct page page;
};

static inline uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

static inline uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

static inline tmsize_t tiff_block_size(TIFF *tiff)
{
    return TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
}

enum {
    TIFF_MARGIN = 256
};

/*
 * Decompresses `rows` rows of a strip or tile into `room`, which has TIFF_MARGIN spare bytes on
 * either side. Returns where they start, or NULL.
 */
const uint8_t *tiff_read_block(TIFF *tiff, struct bytes file, const struct tiff_layout *layout,
                               uint32_t index, size_t rows, size_t stride, uint8_t *room);

/* Reads a page whose layout is `direct`. */
bool tiff_read_samples(TIFF *tiff, struct bytes file, const struct tiff_layout *layout,
                       struct image image);
