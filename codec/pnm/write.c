#include <stdio.h>

#include "codec/encoding.h"

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    needs->file = encoding_bytes(encoding);
    needs->ms = megapixels(encoding_pixels(encoding));
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    const size_t row_size = (size_t)image.width * (size_t)image.channels;
    char header[40];
    const int size = snprintf(header, sizeof header, "P%d\n%d %d\n255\n",
                              image.channels == 1 ? 5 : 6, image.width, image.height);

    bool ok = buffer_reserve(encoding->out, (size_t)size + row_size * (size_t)image.height,
                             encoding->error) &&
              buffer_append(encoding->out, header, (size_t)size, encoding->error);
    for (int y = 0; ok && y < image.height; y++)
        ok = buffer_append(encoding->out, image_row(image, y), row_size, encoding->error);
    return done_or_failed(ok);
}

const struct encoder pnm_encoder = {.name = "rasterd", .takes = takes, .start = encode};
