#include <stdio.h>
#include <string.h>

#include "codec/common/pixels.h"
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
    const size_t row_size = shape_row_bytes(image_shape(image));
    const bool wide = image.sample == SAMPLE_16;
    char header[40];
    const int size =
        snprintf(header, sizeof header, "P%d\n%d %d\n%d\n", image.channels == 1 ? 5 : 6,
                 image.width, image.height, wide ? UINT16_MAX : UINT8_MAX);

    struct buffer *out = encoding->out;
    if (!buffer_reserve(out, (size_t)size + row_size * (size_t)image.height, encoding->error) ||
        !buffer_append(out, header, (size_t)size, encoding->error))
        return VERDICT_FAILED;
    for (int y = 0; y < image.height; y++, out->size += row_size) {
        if (wide)
            row_to_big_endian(out->data + out->size, (const uint16_t *)image_row(image, y),
                              row_size / 2);
        else
            memcpy(out->data + out->size, image_row(image, y), row_size);
    }
    return VERDICT_DONE;
}

const struct encoder pnm_encoder = {.name = "rasterd", .takes = takes, .start = encode};
