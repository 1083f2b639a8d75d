#include "codec/png_deflate.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "codec/png_chunks.h"
#include "codec/run_deflate.h"

enum {
    PHOTO_LEVEL = 1,
    DRAWING_LEVEL = 4, /* No slower than level 1 where matches are long. */
    SAMPLED_ROWS = 32,
    SMALLEST_LINE_WORK = 1 << 18, /* Pixels. Below this, its table of codes weighs too much. */
    SPAN = 512
};

/* Screenshots, text and masks mostly repeat pixels exactly. Filtering only hides that from deflate.
 */
static bool is_drawing(struct image image)
{
    const int size = image.width * image.channels;
    int64_t balance = 0;
    for (int y = 0; y < image.height; y += divide_up(image.height, SAMPLED_ROWS)) {
        const uint8_t *row = image_row(image, y);
        for (int i = 0; i + (int)sizeof(uint32_t) + image.channels <= size; i += 2 * image.channels)
            balance += memcmp(row + i, row + i + image.channels, sizeof(uint32_t)) == 0 ? 1 : -1;
    }
    return balance > 0;
}

/* Black and white, and not in blocks whose rows repeat, as a barcode's do. */
static bool is_line_work(struct image image)
{
    if (image.channels != 1 || shape_pixels(image_shape(image)) < SMALLEST_LINE_WORK)
        return false;
    int repeats = 0;
    for (int y = 1; y < image.height; y += divide_up(image.height, SAMPLED_ROWS)) {
        const uint8_t *row = image_row(image, y);
        uint8_t between = 0, varies = 0;
        for (int x = 0; x < image.width; x++) {
            between |= (uint8_t)(row[x] + 1) >> 1;
            varies |= row[x] ^ row[0];
        }
        if (between)
            return false;
        repeats += varies && memcmp(row, image_row(image, y - 1), (size_t)image.width) == 0;
    }
    return repeats < SAMPLED_ROWS / 4;
}

/* In place, so from the right, through a copy that lets the loop vectorise. */
static void subtract_left(uint8_t *row, int size, int step)
{
    for (int end = size; end > step; end -= SPAN) {
        const int count = min_int(SPAN, end - step);
        uint8_t left[SPAN], *span = row + end - count;
        memcpy(left, span - step, (size_t)count);
        for (int i = 0; i < count; i++)
            span[i] -= left[i];
    }
}

uint8_t *png_deflate(uint8_t *rows, struct shape shape, size_t *size)
{
    const int row_size = shape.width * shape.channels;
    const struct image image = {rows + 1, 1 + (size_t)row_size, shape.width, shape.height,
                                shape.channels};
    const size_t plain_size = image.stride * (size_t)image.height;
    if (is_line_work(image))
        return run_deflate((struct bytes){rows, plain_size}, size);

    const bool drawing = is_drawing(image);
    for (int y = 0; !drawing && y < image.height; y++) {
        rows[image.stride * (size_t)y] = PNG_FILTER_SUB;
        subtract_left(image_row(image, y), row_size, image.channels);
    }

    struct libdeflate_compressor *deflater =
        libdeflate_alloc_compressor(drawing ? DRAWING_LEVEL : PHOTO_LEVEL);
    if (!deflater)
        return NULL;
    const size_t capacity = libdeflate_zlib_compress_bound(deflater, plain_size);
    uint8_t *packed = malloc(capacity);
    if (packed)
        *size = libdeflate_zlib_compress(deflater, rows, plain_size, packed, capacity);
    libdeflate_free_compressor(deflater);
    return packed;
}
