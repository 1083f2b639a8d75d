#include "codec/png/libpng.h"

#include <png.h>
#include <stdio.h>

#include "codec/png/checksums.h"

struct decompressor {
    const struct reading *reading;
    struct bytes rest;
    png_structp png;
    png_infop info;
    bool in_pixels;
    uint64_t pixels_left; /* That libpng has yet to inflate. */
    char message[120];
};

static void on_error(png_structp png, const char *message)
{
    struct decompressor *decoder = png_get_error_ptr(png);
    snprintf(decoder->message, sizeof decoder->message, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void on_read(png_structp png, png_bytep to, size_t size)
{
    struct decompressor *decoder = png_get_io_ptr(png);
    /* libpng would go on to inflate whatever follows the last row, which may be gigabytes. */
    if (decoder->in_pixels && decoder->pixels_left == 0)
        png_longjmp(png, 1);
    if (size > decoder->rest.size)
        png_error(png, "it ends early");
    memcpy(to, decoder->rest.data, size);
    decoder->rest = bytes_from(decoder->rest, size);
}

/* libpng stores the row before it reads from the file again. */
/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void on_row(png_structp png, png_row_infop row, png_bytep samples)
{
    (void)samples;
    ((struct decompressor *)png_get_io_ptr(png))->pixels_left -= row->width;
}

/* Returns the number of passes. */
static int ask_for_layout(png_structp png, struct page page)
{
    png_set_expand(png);
    if (channels_have_alpha(page.frame.shape.channels))
        png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    else
        png_set_strip_alpha(png);
    if (!(page.flags & PAGE_WIDE))
        png_set_scale_16(png);
    else if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    return png_set_interlace_handling(png);
}

static bool read_pixels(struct decompressor *decoder, struct page page, struct image image)
{
    if (setjmp(png_jmpbuf(decoder->png))) {
        if (!decoder->in_pixels)
            return reading_damaged(decoder->reading, decoder->message);
        return decoder->pixels_left == 0 || reading_incomplete(decoder->reading, decoder->message);
    }
    png_structp png = decoder->png;
    png_set_read_fn(png, decoder, on_read);
    png_set_read_user_transform_fn(png, on_row);
    png_set_user_limits(png, MAX_STORED_SIDE, MAX_STORED_SIDE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* All but tRNS. */
    if (png_only_checksums_are_wrong(decoder->reading->file, image_shape(image)))
        png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_NO_CHANGE);
    png_read_info(png, decoder->info);
    const int passes = ask_for_layout(png, page);
    png_read_update_info(png, decoder->info);
    if (png_get_rowbytes(png, decoder->info) != (size_t)image.width * (size_t)image.channels)
        png_error(png, "its chunks contradict each other");

    if (decoder->reading->options->partial)
        image_clear(image);
    decoder->in_pixels = true;
    decoder->pixels_left = shape_pixels(image_shape(image));
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < image.height; y++) {
            /* Early passes of a partial image are drawn as blocks, not as lone pixels. */
            if (decoder->reading->options->partial)
                png_read_row(png, NULL, image_row(image, y));
            else
                png_read_row(png, image_row(image, y), NULL);
        }
    }
    return true;
}

bool png_decode_any(const struct reading *reading, struct page page, struct image image)
{
    struct decompressor decoder = {.reading = reading, .rest = reading->file};
    decoder.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, on_error, on_warning);
    decoder.info = png_create_info_struct(decoder.png);
    const bool ok =
        decoder.info ? read_pixels(&decoder, page, image) : error_no_memory(reading->error);
    png_destroy_read_struct(&decoder.png, &decoder.info, NULL);
    return ok;
}
