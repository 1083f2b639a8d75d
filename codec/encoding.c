#include "codec/encoding.h"

#include "codec/common/pixels.h"

size_t encoding_pixels(const struct encoding *encoding)
{
    size_t pixels = 0;
    for (int i = 0; i < encoding->frame_count; i++)
        pixels += shape_pixels(image_shape(encoding->frames[i]));
    return pixels;
}

size_t encoding_bytes(const struct encoding *encoding)
{
    size_t bytes = 0;
    for (int i = 0; i < encoding->frame_count; i++)
        bytes += shape_bytes(image_shape(encoding->frames[i]));
    return bytes;
}

size_t encoding_frame_pixels(const struct encoding *encoding)
{
    size_t pixels = 0;
    for (int i = 0; i < encoding->frame_count; i++)
        pixels = max_size(pixels, shape_pixels(image_shape(encoding->frames[i])));
    return pixels;
}

bool encoding_check_animation(const struct encoding *encoding)
{
    const struct image *frames = encoding->frames;
    for (int i = 1; i < encoding->frame_count; i++)
        if (frames[i].width != frames[0].width || frames[i].height != frames[0].height)
            return error_set(encoding->error, ERROR_FORMAT_LIMIT,
                             "the pages differ in size, which %s cannot hold; use tiff, "
                             "frames=first, or resize with fit=contain",
                             encoding->options.format->name);
    return true;
}

bool encoding_failed(const struct encoding *encoding, const char *cause)
{
    return error_set(encoding->error, ERROR_INTERNAL, "the %s encoder failed: %s",
                     encoding->options.format->name, cause);
}

struct image encoding_repack(const struct encoding *encoding, struct image image, int channels)
{
    struct image packed = {NULL, (size_t)image.width * (size_t)channels, image.width, image.height,
                           channels};
    if (channels == image.channels && packed.stride == image.stride)
        return image;
    packed.pixels =
        pool_alloc_raw(encoding->pool, packed.stride * (size_t)image.height, encoding->error);
    if (packed.pixels)
        image_copy(packed, image);
    return packed;
}
