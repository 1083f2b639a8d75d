#include "codec/common/content.h"

#include <string.h>

double image_share_repeated(struct image image, size_t distance)
{
    const int last = image.width * image.channels - (int)sizeof(uint32_t);
    size_t repeats = 0, count = 0;
    for (int y = 1; y < image.height; y += divide_up(image.height, SAMPLED_ROWS)) {
        const uint8_t *row = image_row(image, y);
        for (int i = 0; i <= last; i += 2 * image.channels, count++)
            repeats += memcmp(row + i, row + i - distance, sizeof(uint32_t)) == 0;
    }
    return (double)repeats / (double)max_size(count, 1);
}

bool image_is_drawing(struct image image)
{
    return image_share_repeated(image, (size_t)image.channels) > 0.5;
}

/* The squared difference in chroma. Blue counts for a quarter, as the eye resolves it poorly. */
static int chroma_distance(const uint8_t *a, const uint8_t *b)
{
    const int green = a[1] - b[1];
    const int red = a[0] - b[0] - green, blue = a[2] - b[2] - green;
    return red * red + blue * blue / 4;
}

bool image_has_sharp_colors(struct image image)
{
    enum {
        SHARP_DISTANCE = 110 /* From about here, a photo's AVIF gains from 4:4:4. */
    };
    uint64_t sum = 0, count = 0;
    for (int y = 1; y < image.height; y += divide_up(image.height, SAMPLED_ROWS)) {
        for (int x = 1; x < image.width; x++, count++) {
            const uint8_t *pixel = image_row(image, y) + (ptrdiff_t)x * image.channels;
            sum += (uint64_t)(chroma_distance(pixel, pixel - image.channels) +
                              chroma_distance(pixel, pixel - image.stride));
        }
    }
    return sum > SHARP_DISTANCE * count;
}
