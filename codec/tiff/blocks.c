/*
 * Strips and tiles. libtiff reads them all and has the last word, but it is slow at LZW and at
 * undoing the predictor, so sound blocks of the two usual compressions are read here.
 */
#include <assert.h>
#include <libdeflate.h>

#include "codec/common/lzw.h"
#include "codec/tiff/read.h"

static_assert((int)TIFF_MARGIN >= (int)LZW_MARGIN, "a block's margins serve the LZW decoder");

/* A pixel, and noise from the next in what it does not fill. */
typedef uint8_t narrow_pixel __attribute__((vector_size(8)));
typedef uint16_t wide_pixel __attribute__((vector_size(8)));

enum {
    PIXEL_ROOM = sizeof(narrow_pixel)
};

/*
 * Adds to each pixel the one before. The row moves down by PIXEL_ROOM, so that storing the noise
 * harms nothing that is yet to be read.
 */
static inline void sum_row(uint8_t *row, size_t size, size_t step, bool wide)
{
    narrow_pixel sum = {0}, difference;
    for (size_t at = 0; at < size; at += step) {
        memcpy(&difference, row + at, sizeof difference);
        sum = wide ? (narrow_pixel)((wide_pixel)sum + (wide_pixel)difference) : sum + difference;
        memcpy(row + at - PIXEL_ROOM, &sum, sizeof sum);
    }
}

static bool inflate_block(struct bytes data, uint8_t *to, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool ok = inflater && libdeflate_zlib_decompress(inflater, data.data, data.size, to, size,
                                                           NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

static bool decompress(TIFF *tiff, struct bytes data, uint8_t *to, size_t size)
{
    if (data.size == 0 ||
        short_field(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return false;
    switch (short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_LZW:
        /* It starts by clearing the table, unless its bits are in the old order. */
        return data.data[0] == 0x80 && lzw_decode_tiff(data, to, size) == size;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
        return inflate_block(data, to, size);
    default:
        return false;
    }
}

static const uint8_t *read_usual(TIFF *tiff, const struct tiff_layout *layout, struct bytes data,
                                 size_t rows, size_t stride, uint8_t *room)
{
    const size_t size = rows * stride;
    const size_t step = (size_t)(layout->planar ? 1 : layout->samples) * layout->depth / 8;
    if (layout->depth > 16 || !decompress(tiff, data, room, size))
        return NULL;
    const int predictor = short_field(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    const bool sums = predictor == PREDICTOR_HORIZONTAL && step <= PIXEL_ROOM &&
                      (layout->depth == 8 || layout->depth == 16);
    if (predictor != PREDICTOR_NONE && !sums)
        return NULL;
    if (layout->depth == 16 && TIFFIsByteSwapped(tiff))
        TIFFSwabArrayOfShort((uint16_t *)room, (tmsize_t)size / 2);
    if (!sums)
        return room;
    for (uint8_t *row = room; row < room + size; row += stride) {
        if (layout->depth == 16)
            sum_row(row, stride, step, true);
        else
            sum_row(row, stride, step, false);
    }
    return room - PIXEL_ROOM;
}

const uint8_t *tiff_read_block(TIFF *tiff, struct bytes file, const struct tiff_layout *layout,
                               uint32_t index, size_t rows, size_t stride, uint8_t *room)
{
    const struct bytes data =
        bytes_slice(file, TIFFGetStrileOffset(tiff, index), TIFFGetStrileByteCount(tiff, index));
    const uint8_t *block = read_usual(tiff, layout, data, rows, stride, room);
    if (block)
        return block;
    return (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, room, -1) <
                   0
               ? NULL
               : room;
}
