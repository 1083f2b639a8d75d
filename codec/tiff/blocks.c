/*
 * Strips and tiles. libtiff reads them all and has the last word, but its LZW decoder doubles the
 * time of a request. So sound LZW blocks are read here, with the predictor that goes with them.
 */
#include <assert.h>

#include "codec/common/lzw.h"
#include "codec/tiff/read.h"

static_assert((int)TIFF_MARGIN >= (int)LZW_MARGIN, "a block's margins serve the LZW decoder");

/* A pixel of up to 8 bytes. What it does not fill holds bytes of the next pixel, which are junk. */
typedef uint8_t narrow_pixel __attribute__((vector_size(8)));
typedef uint16_t wide_pixel __attribute__((vector_size(8)));

enum {
    PIXEL_ROOM = sizeof(narrow_pixel)
};

/*
 * Undoes the horizontal predictor, by adding to each pixel the one before. The result lies
 * PIXEL_ROOM bytes earlier, so that storing the junk overwrites nothing that is yet to be read.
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

static bool decompress(TIFF *tiff, struct bytes data, uint8_t *to, size_t size)
{
    /* LZW data starts by clearing the table, unless its bits are in the order of old writers. */
    return short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_LZW &&
           short_field(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB &&
           data.size > 0 && data.data[0] == 0x80 && lzw_decode_tiff(data, to, size) == size;
}

static const uint8_t *read_lzw(TIFF *tiff, const struct tiff_layout *layout, struct bytes data,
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
    const uint8_t *block = read_lzw(tiff, layout, data, rows, stride, room);
    if (block)
        return block;
    const tmsize_t size = TIFFIsTiled(tiff) ? TIFFReadEncodedTile(tiff, index, room, -1)
                                            : TIFFReadEncodedStrip(tiff, index, room, -1);
    return size < 0 ? NULL : room;
}
