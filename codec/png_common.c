/*
 * 8-bit PNG without a palette or interlacing. libpng inflates with zlib and undoes the filters a
 * byte at a time; here libdeflate inflates in one call, and a filter takes a pixel at a time.
 */
#include <libdeflate.h>
#include <stdlib.h>

#include "codec/png_chunks.h"
#include "codec/png_pixels.h"

enum filter {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH
};

enum {
    LANES = 8 /* A pixel is loaded as this many bytes, of which the first 1 to 4 count. */
};

typedef uint8_t pixel_bytes __attribute__((vector_size(LANES)));
typedef int16_t pixel __attribute__((vector_size(2 * LANES)));

static inline pixel load_pixel(const uint8_t *at)
{
    pixel_bytes bytes;
    memcpy(&bytes, at, LANES);
    return __builtin_convertvector(bytes, pixel);
}

static inline pixel choose(pixel mask, pixel yes, pixel no)
{
    return no ^ ((yes ^ no) & mask);
}

/* Compilers turn this loop into one instruction. */
static inline pixel larger(pixel a, pixel b)
{
    pixel result;
    for (int i = 0; i < LANES; i++)
        result[i] = a[i] > b[i] ? a[i] : b[i];
    return result;
}

/* Of the three neighbours, the one nearest to left + above - corner. */
static inline pixel paeth(pixel left, pixel above, pixel corner)
{
    const pixel down = above - corner, across = left - corner;
    const pixel to_left = larger(down, -down), to_above = larger(across, corner - left);
    const pixel to_corner = larger(across + down, (corner - down) - left);
    const pixel other = choose(to_above > to_corner, corner, above);
    return choose((to_left > to_above) | (to_left > to_corner), other, left);
}

/* All three rows have LANES bytes to spare. Inlined so that each filter gets a loop of its own. */
static inline __attribute__((always_inline)) void
unfilter_pixels(enum filter filter, const uint8_t *coded, const uint8_t *previous, uint8_t *row,
                size_t size, size_t step)
{
    pixel left = {0}, corner = {0};
    for (size_t at = 0; at < size; at += step) {
        const pixel above = load_pixel(previous + at);
        const pixel guess = filter == FILTER_SUB       ? left
                            : filter == FILTER_AVERAGE ? (left + above) >> 1
                                                       : paeth(left, above, corner);
        left = (load_pixel(coded + at) + guess) & 255;
        corner = above;
        const pixel_bytes bytes = __builtin_convertvector(left, pixel_bytes);
        memcpy(row + at, &bytes, LANES);
    }
}

static bool unfilter_row(int filter, const uint8_t *restrict coded,
                         const uint8_t *restrict previous, uint8_t *restrict row, size_t size,
                         size_t step)
{
    switch (filter) {
    case FILTER_NONE:
        memcpy(row, coded, size);
        return true;
    case FILTER_UP:
        for (size_t i = 0; i < size; i++)
            row[i] = (uint8_t)(coded[i] + previous[i]);
        return true;
    case FILTER_SUB:
        unfilter_pixels(FILTER_SUB, coded, previous, row, size, step);
        return true;
    case FILTER_AVERAGE:
        unfilter_pixels(FILTER_AVERAGE, coded, previous, row, size, step);
        return true;
    case FILTER_PAETH:
        unfilter_pixels(FILTER_PAETH, coded, previous, row, size, step);
        return true;
    default:
        return false;
    }
}

/* Joins the IDAT chunks in `joined`, which is as large as the file, and inflates them. */
static bool inflate_rows(struct bytes file, uint8_t *joined, uint8_t *rows, size_t size)
{
    uint8_t *end = joined;
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (!chunk_is(chunk, "IDAT"))
            continue;
        if (!chunk_is_sound(chunk))
            return false;
        end = mempcpy(end, chunk.content.data, chunk.content.size);
    }
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool ok = inflater && libdeflate_zlib_decompress(inflater, joined, (size_t)(end - joined),
                                                           rows, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

bool png_decode_common(struct bytes file, struct image image)
{
    const struct png_layout layout = png_layout_of(file);
    if (layout.depth != 8 || layout.interlaced || layout.color_type == PNG_PALETTE ||
        layout.samples != image.channels)
        return false;

    const size_t row_size = (size_t)image.width * (size_t)image.channels, padded = row_size + LANES;
    const size_t coded_size = (1 + row_size) * (size_t)image.height;
    uint8_t *coded = malloc(coded_size + 2 * padded + file.size);
    if (!coded)
        return false;
    uint8_t *rows[2] = {coded + coded_size, coded + coded_size + padded};
    memset(rows[0], 0, 2 * padded);

    bool ok = inflate_rows(file, rows[1] + padded, coded, coded_size);
    for (int y = 0; ok && y < image.height; y++) {
        const uint8_t *line = coded + (1 + row_size) * (size_t)y;
        ok = unfilter_row(line[0], line + 1, rows[(y + 1) % 2], rows[y % 2], row_size,
                          (size_t)image.channels);
        memcpy(image_row(image, y), rows[y % 2], row_size);
    }
    free(coded);
    return ok;
}
