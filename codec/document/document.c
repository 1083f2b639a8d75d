#include "codec/document/document.h"

#include <glib.h>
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

/* Cairo draws in the image's own memory. */
static struct image canvas_of(struct image image)
{
    return image_at(image.pixels, (struct shape){image.width, image.height, 4});
}

cairo_t *document_start(struct image image, struct exact_size size)
{
    const bool opaque = image.channels == 3;
    const struct image canvas = canvas_of(image);
    if (opaque)
        memset(canvas.pixels, 255, image_bytes(canvas));
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        image.pixels, opaque ? CAIRO_FORMAT_RGB24 : CAIRO_FORMAT_ARGB32, image.width, image.height,
        (int)canvas.stride);
    cairo_t *cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_scale(cairo, image.width / size.width, image.height / size.height);
    return cairo;
}

/* Cairo's pixel is a word of alpha, red, green and blue, premultiplied. */
VECTORIZED static void unpremultiply(uint32_t *pixels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const int alpha = (int)(pixels[i] >> 24);
        /* Unlike integers, floats are divided by vector instructions. The result is the same. */
        const float reciprocal = 1 / (float)max_int(alpha, 1);
        uint32_t rgba = (uint32_t)alpha << 24;
        for (int c = 0; c < 3; c++) {
            const int scaled = (int)(pixels[i] >> (16 - 8 * c) & 255) * 255 + alpha / 2;
            rgba |= (uint32_t)min_int((int)(((float)scaled + 0.5f) * reciprocal), 255) << 8 * c;
        }
        pixels[i] = GUINT32_TO_LE(rgba);
    }
}

/* `to` may overlap `from`, if it starts no later. It gets one byte more than its pixels. */
static void drop_alpha(uint8_t *to, const uint32_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + 3 * i, &(uint32_t){GUINT32_TO_BE(from[i] << 8)}, 4);
}

bool document_finish(const struct reading *reading, cairo_t *cairo, struct image image)
{
    const cairo_status_t status = cairo_status(cairo);
    cairo_surface_flush(cairo_get_target(cairo));
    cairo_destroy(cairo);
    if (max_int(image.width, image.height) > MAX_CAIRO_SIDE)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the drawing would be %dx%d, and the limit for a side is %d", image.width,
                         image.height, MAX_CAIRO_SIDE);
    if (status != CAIRO_STATUS_SUCCESS)
        return reading->error->code == ERROR_NONE &&
               reading_damaged(reading, cairo_status_to_string(status));
    for (int y = 0; y < image.height; y++) {
        uint32_t *drawn = (uint32_t *)image_row(canvas_of(image), y);
        if (image.channels == 3)
            drop_alpha(image_row(image, y), drawn, (size_t)image.width);
        else
            unpremultiply(drawn, (size_t)image.width);
    }
    return true;
}
