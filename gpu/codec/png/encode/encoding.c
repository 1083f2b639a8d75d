#include "gpu/codec/png/encode/encoding.h"

#include "image/layout.h"

enum {
    /* Every strip adds up the sizes of all before it. */
    MAX_FILTERED_BYTES = 200 << 20,
};

static size_t filtered_size(struct shape shape)
{
    return (1 + shape_row_bytes(shape)) * (size_t)shape.height;
}

bool png_encoding_takes(struct shape shape)
{
    return shape.sample == SAMPLE_8 && shape.height <= MAX_SUMMED_ROWS &&
           shape_row_bytes(shape) < UINT32_MAX / 256 && filtered_size(shape) <= MAX_FILTERED_BYTES;
}

size_t png_encoding_init(struct png_encoding *encoding, struct image image, void *scratch)
{
    const size_t size = filtered_size(image_shape(image));
    *encoding = (struct png_encoding){
        .image = image,
        .size = (int)size,
        .strip_count = divide_up((int)size, PNG_STRIP_BYTES),
        /* Even the fixed codes would need no more than nine bits a byte. */
        .stream_capacity = (uint32_t)align_up(size + size / 8 + 1024, 16),
    };
    const size_t strips = (size_t)encoding->strip_count, padded = strips * PNG_STRIP_BYTES;
    struct layout layout = {.base = scratch};
    encoding->totals = layout_add(&layout, sizeof *encoding->totals);
    encoding->stream = layout_add(&layout, encoding->stream_capacity);
    encoding->zeroed_size = layout.size;

    encoding->rows = layout_add(&layout, padded + ROWS_MARGIN);
    for (int kind = 0; kind < HASH_KINDS; kind++)
        encoding->links[kind] = layout_add(&layout, size * sizeof(uint16_t));
    encoding->distances = layout_add(&layout, padded * sizeof *encoding->distances);
    encoding->strips = layout_add(&layout, strips * sizeof *encoding->strips);
    encoding->blocks = layout_add(&layout, strips * sizeof *encoding->blocks);
    return layout.size;
}
