#include <stdio.h>

#include "codec/writer.h"

bool write_pnm(const struct writing *writing)
{
    const struct image image = writing->frames[0];
    const size_t row_size = (size_t)image.width * (size_t)image.channels;
    char header[40];
    const int size = snprintf(header, sizeof header, "P%d\n%d %d\n255\n",
                              image.channels == 1 ? 5 : 6, image.width, image.height);

    bool ok = buffer_reserve(writing->out, (size_t)size + row_size * (size_t)image.height,
                             writing->error) &&
              buffer_append(writing->out, header, (size_t)size, writing->error);
    for (int y = 0; ok && y < image.height; y++)
        ok = buffer_append(writing->out, image_row(image, y), row_size, writing->error);
    return ok;
}
