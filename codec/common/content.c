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
