#include "codec/pixels.h"

#include <string.h>

void image_clear(struct image image)
{
    for (int y = 0; y < image.height; y++)
        memset(image_row(image, y), 0, (size_t)image.width * (size_t)image.channels);
}

static void convert_row(uint8_t *to, int channels, const uint8_t *from, int from_channels,
                        int width)
{
    const int step = from_channels >= 3;
    for (int x = 0; x < width; x++, from += from_channels, to += channels) {
        to[0] = from[0];
        if (channels >= 3) {
            to[1] = from[step];
            to[2] = from[2 * step];
        }
        if (channels_have_alpha(channels))
            to[channels - 1] = channels_have_alpha(from_channels) ? from[from_channels - 1] : 255;
    }
}

void image_copy(struct image to, struct image from)
{
    for (int y = 0; y < to.height; y++) {
        if (to.channels == from.channels)
            memcpy(image_row(to, y), image_row(from, y), (size_t)to.width * (size_t)to.channels);
        else
            convert_row(image_row(to, y), to.channels, image_row(from, y), from.channels, to.width);
    }
}
