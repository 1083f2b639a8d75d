#include "codec/document/document.h"

#include <math.h>

enum {
    MAX_CAIRO_SIDE = 32767,
    /* These suffice for most documents. The daemon holds a helper to them: see sandbox/read.c. */
    BASE_BYTES = 24 << 20,
    BYTES_PER_FILE_BYTE = 16,
    MAX_BYTES_FOR_FILE = 64 << 20, /* One page needs little of a large file. */
    BYTES_PER_PIXEL = 16
};

static uint32_t whole_side(double side)
{
    return (uint32_t)fmin(fmax(round(side), 1), INT32_MAX);
}

bool document_add_page(const struct reading *reading, struct header *header, struct exact_size size,
                       double own_dpi, int channels)
{
    const struct decode_options *options = reading->options;
    if (!(size.width > 0 && size.height > 0 && isfinite(size.width * size.height)))
        return reading_damaged(reading, "its width or height is zero");
    const double density = options->dpi > 0 ? options->dpi / own_dpi : 1;
    const double scale = density * (options->scale > 0 ? options->scale : 1);
    const struct page page = page_of(whole_side(size.width * scale),
                                     whole_side(size.height * scale), channels, PAGE_LOSSLESS);
    if (!header_add_page(reading, header, page))
        return false;
    header->own_size = (struct exact_size){size.width * density, size.height * density};
    header->decoder_bytes = BASE_BYTES +
                            min_size(BYTES_PER_FILE_BYTE * reading->file.size, MAX_BYTES_FOR_FILE) +
                            BYTES_PER_PIXEL * min_size(header->pixels, UINT32_MAX);
    return true;
}

cairo_t *document_start(struct image image, struct exact_size size)
{
    const bool opaque = image.channels == 3;
    cairo_surface_t *surface =
        opaque ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, image.width, image.height)
               : cairo_image_surface_create_for_data(image.pixels, CAIRO_FORMAT_ARGB32, image.width,
                                                     image.height,
                                                     (int)(image_row(image, 1) - image.pixels));
    cairo_t *cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    if (opaque) {
        cairo_set_source_rgb(cairo, 1, 1, 1);
        cairo_paint(cairo);
        cairo_set_source_rgb(cairo, 0, 0, 0);
    }
    cairo_scale(cairo, image.width / size.width, image.height / size.height);
    return cairo;
}

/*
 * Cairo's pixel is a word of alpha, red, green and blue, premultiplied. The rows may be the same.
 */
static void straighten_row(uint8_t *to, const uint32_t *from, int width)
{
    for (int x = 0; x < width; x++, to += 4) {
        const uint32_t pixel = from[x], alpha = pixel >> 24;
        uint32_t colors[3] = {pixel >> 16 & 255, pixel >> 8 & 255, pixel & 255};
        for (int c = 0; alpha != 0 && alpha != 255 && c < 3; c++)
            colors[c] = min_int((int)((colors[c] * 255 + alpha / 2) / alpha), 255);
        store_be32(to, colors[0] << 24 | colors[1] << 16 | colors[2] << 8 | alpha);
    }
}

VECTORIZED static void unpack_row(uint8_t *restrict to, const uint32_t *restrict from, size_t width)
{
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < 3; c++)
            to[3 * x + c] = (uint8_t)(from[x] >> (16 - 8 * c));
}

bool document_finish(const struct reading *reading, cairo_t *cairo, struct image image)
{
    cairo_surface_t *surface = cairo_get_target(cairo);
    const cairo_status_t status = cairo_status(cairo);
    cairo_surface_flush(surface);
    const uint8_t *row = cairo_image_surface_get_data(surface);
    for (int y = 0; status == CAIRO_STATUS_SUCCESS && y < image.height; y++) {
        if (image.channels == 3)
            unpack_row(image_row(image, y), (const uint32_t *)row, (size_t)image.width);
        else
            straighten_row(image_row(image, y), (const uint32_t *)row, image.width);
        row += cairo_image_surface_get_stride(surface);
    }
    cairo_destroy(cairo);
    if (max_int(image.width, image.height) > MAX_CAIRO_SIDE)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the drawing would be %dx%d, and the limit for a side is %d", image.width,
                         image.height, MAX_CAIRO_SIDE);
    if (status == CAIRO_STATUS_SUCCESS)
        return true;
    return reading->error->code == ERROR_NONE &&
           reading_damaged(reading, cairo_status_to_string(status));
}
