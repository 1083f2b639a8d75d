#include "codec/npy/write.h"

#include <stdio.h>

#include "codec/encoding.h"
#include "codec/npy/elements.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the header says so of the elements");

void npy_write_header(uint8_t *header, const struct tensor *tensor, struct shape shape, int stacked)
{
    static const uint8_t start[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    static const char *const types[] = {[TENSOR_UINT8] = "|u1",
                                        [TENSOR_UINT16] = "<u2",
                                        [TENSOR_FLOAT16] = "<f2",
                                        [TENSOR_FLOAT32] = "<f4"};
    const int channels = tensor_channel_count(tensor);
    const int axes[] = {channels, shape.height, shape.width, channels};
    const int *axis = tensor->planar ? axes : axes + 1;
    char images[16] = "";
    if (stacked > 0)
        snprintf(images, sizeof images, "%d, ", stacked);

    memset(header, ' ', NPY_HEADER_BYTES);
    memcpy(header, start, sizeof start);
    char *text = (char *)header + sizeof start;
    const int length =
        snprintf(text, NPY_HEADER_BYTES - sizeof start,
                 "{'descr': '%s', 'fortran_order': False, 'shape': (%s%d, %d, %d), }",
                 types[tensor->type], images, axis[0], axis[1], axis[2]);
    text[length] = ' ';
    header[NPY_HEADER_BYTES - 1] = '\n';
}

/* `step` and `from_step` are in bytes. */
PORTABLE void look_up_row(uint8_t *restrict to, size_t step, const uint8_t *restrict from,
                          size_t from_step, int count, const uint32_t *table, size_t size)
{
#pragma GCC unroll 8
    for (int x = 0; x < count; x++)
        memcpy(to + (size_t)x * step, &table[from[(size_t)x * from_step]], size);
}

/* An 8-bit sample has so few values that a table of their elements saves most of the work. */
PORTABLE void write_channel(const struct tensor *tensor, struct image image, int channel,
                            uint8_t *elements, size_t size)
{
    const int source = tensor_source(tensor, channel, image.channels);
    uint32_t table[UINT8_MAX + 1];
    for (int i = 0; i <= UINT8_MAX; i++)
        table[i] =
            tensor_element(tensor, channel, deep_sample(&(uint8_t){(uint8_t)i}, SAMPLE_8, 0));

    const size_t step = tensor->planar ? size : size * (size_t)tensor_channel_count(tensor);
    uint8_t *to =
        elements + (size_t)channel * size * (tensor->planar ? shape_pixels(image_shape(image)) : 1);
    for (int y = 0; y < image.height; y++, to += step * (size_t)image.width) {
        if (image.sample != SAMPLE_8 || source < 0) {
            for (int x = 0; x < image.width; x++) {
                const uint32_t element = tensor_element_at(tensor, image, x, y, channel);
                memcpy(to + (size_t)x * step, &element, size);
            }
        } else if (step == size && image.channels == 3) { /* The usual case, with constants. */
            look_up_row(to, size, image_row(image, y) + source, 3, image.width, table, size);
        } else {
            look_up_row(to, step, image_row(image, y) + source, (size_t)image.channels, image.width,
                        table, size);
        }
    }
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    needs->file = tensor_bytes(&encoding->options.tensor, image_shape(encoding->frames[0]));
    needs->ms = 2 * megapixels(encoding_pixels(encoding));
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    const struct tensor tensor = encoding->options.tensor;
    const struct image image = encoding->frames[0];
    struct buffer *out = encoding->out;
    const size_t size = NPY_HEADER_BYTES + tensor_bytes(&tensor, image_shape(image));
    if (!buffer_reserve(out, size, encoding->error))
        return VERDICT_FAILED;
    out->size = size;
    npy_write_header(out->data, &tensor, image_shape(image), 0);

    uint8_t *elements = out->data + NPY_HEADER_BYTES;
    for (int channel = 0; channel < tensor_channel_count(&tensor); channel++) {
        if (!deadline_allows(encoding->deadline, encoding->error))
            return VERDICT_FAILED;
        /* With a constant size, each copy is one store. */
        if (tensor_element_bytes(&tensor) == 1)
            write_channel(&tensor, image, channel, elements, 1);
        else if (tensor_element_bytes(&tensor) == 2)
            write_channel(&tensor, image, channel, elements, 2);
        else
            write_channel(&tensor, image, channel, elements, 4);
    }
    return VERDICT_DONE;
}

const struct encoder npy_encoder = {.name = "rasterd", .takes = takes, .start = encode};
