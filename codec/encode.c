/* Writing, as far as it is the same for every format. */
#include <limits.h>

#include "codec/common/pixels.h"
#include "codec/writer.h"
#include "config.h"

enum carried {
    CARRIES_EXIF = 1,
    CARRIES_XMP = 2,
    CARRIES_BOTH = CARRIES_EXIF | CARRIES_XMP
};

struct writer {
    bool (*write)(const struct writing *writing);
    const char *name;
    int max_side;
    unsigned carried;
};

static const struct writer writers[FORMAT_COUNT] = {
    [FORMAT_JPEG] = {write_jpeg, "libjpeg-turbo", 65500, CARRIES_BOTH},
    [FORMAT_PNG] = {write_png, "stb_image_write", INT_MAX, CARRIES_BOTH},
    [FORMAT_BMP] = {write_bmp, "stb_image_write", INT_MAX, 0},
    [FORMAT_TGA] = {write_tga, "stb_image_write", 65535, 0},
    [FORMAT_PNM] = {write_pnm, "rasterd", INT_MAX, 0},
#if HAVE_WEBP
    [FORMAT_WEBP] = {write_webp, "libwebp", 16383, CARRIES_BOTH},
#endif
#if HAVE_AVIF
    [FORMAT_AVIF] = {write_avif, "libavif", 32768, CARRIES_BOTH},
#endif
#if HAVE_TIFF
    [FORMAT_TIFF] = {write_tiff, "libtiff", INT_MAX, CARRIES_XMP},
#endif
#if HAVE_GIF
    [FORMAT_GIF] = {write_gif, "giflib", 65535, 0},
#endif
};

/* Several of the libraries count an image's bytes, at four a pixel, in an int. */
enum {
    MAX_WRITTEN_PIXELS = 400000000
};

bool codec_can_encode(enum format format, struct shape shape, struct error *error)
{
    const char *name = formats[format].name;
    if (!writers[format].write)
        return error_set(error, ERROR_UNSUPPORTED_FORMAT,
                         "this server cannot write %s; choose another format", name);
    if (max_int(shape.width, shape.height) > writers[format].max_side)
        return error_set(error, ERROR_FORMAT_LIMIT,
                         "the result is %dx%d, and %s holds at most %d pixels a side; resize it "
                         "or choose another format",
                         shape.width, shape.height, name, writers[format].max_side);
    if (shape_pixels(shape) > MAX_WRITTEN_PIXELS)
        return error_set(error, ERROR_FORMAT_LIMIT,
                         "the result is %dx%d, and at most %d pixels can be written; resize it",
                         shape.width, shape.height, MAX_WRITTEN_PIXELS);
    return true;
}

bool codec_encode(const struct image *frames, int frame_count, const struct encode_options *options,
                  const struct picture *origin, struct buffer *out, const char **encoder,
                  struct warnings *warnings, struct error *error)
{
    const struct writer *writer = &writers[options->format];
    const char *name = formats[options->format].name;
    for (int i = 0; i < frame_count; i++)
        if (!codec_can_encode(options->format, image_shape(frames[i]), error))
            return false;
    if (origin->metadata.exif.size > 0 && !(writer->carried & CARRIES_EXIF))
        warnings_add(warnings, "EXIF is not carried over to %s", name);
    if (origin->metadata.xmp.size > 0 && !(writer->carried & CARRIES_XMP))
        warnings_add(warnings, "XMP is not carried over to %s", name);

    struct pool scratch = {0};
    const struct writing writing = {frames,  frame_count,      origin->frames, origin->plays,
                                    options, origin->metadata, &scratch,       out,
                                    error,   encoder};
    *encoder = writer->name;
    const bool ok = writer->write(&writing);
    pool_free(&scratch);
    return ok;
}

bool writing_check_animation(const struct writing *writing)
{
    const struct image *frames = writing->frames;
    for (int i = 1; i < writing->frame_count; i++)
        if (frames[i].width != frames[0].width || frames[i].height != frames[0].height)
            return error_set(writing->error, ERROR_FORMAT_LIMIT,
                             "the pages differ in size, which %s cannot hold; use tiff, "
                             "frames=first, or resize with fit=contain",
                             formats[writing->options->format].name);
    return true;
}

bool writing_failed(const struct writing *writing, const char *cause)
{
    return error_set(writing->error, ERROR_INTERNAL, "the %s encoder failed: %s",
                     formats[writing->options->format].name, cause);
}

struct image writing_repack(const struct writing *writing, struct image image, int channels)
{
    struct image packed = {NULL, (size_t)image.width * (size_t)channels, image.width, image.height,
                           channels};
    if (channels == image.channels && packed.stride == image.stride)
        return image;
    packed.pixels =
        pool_alloc_raw(writing->pool, packed.stride * (size_t)image.height, writing->error);
    if (packed.pixels)
        image_copy(packed, image);
    return packed;
}
