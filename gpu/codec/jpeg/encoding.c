#include "gpu/codec/jpeg/encoding.h"

#include <assert.h>

#include "codec/jpeg/dct.h"
#include "codec/jpeg/scan.h"
#include "image/layout.h"

static void build_tables(struct coder_tables *tables, const struct jpeg_component *component)
{
    for (int i = 0; i < 64; i++) {
        const uint32_t divisor = DCT_GAIN * component->quantizers[i];
        assert(divisor > 0 && divisor < DCT_GAIN * 256);
        tables->reciprocals[i] = UINT32_MAX / divisor + 1;
        tables->halves[i] = (uint16_t)(divisor / 2);
    }
    huffman_assign_codes(tables->dc_codes, &component->dc);
    huffman_assign_codes(tables->ac_codes, &component->ac);
}

static size_t lay_out(struct jpeg_encoding *encoding, void *scratch)
{
    const size_t strips = (size_t)encoding->strips;
    struct layout layout = {.base = scratch};
    encoding->next_strip = layout_add(&layout, sizeof *encoding->next_strip);
    encoding->bit_counts = layout_add(&layout, strips * sizeof(uint64_t));
    encoding->last_bits = layout_add(&layout, strips * sizeof(uint64_t));
    encoding->byte_counts = layout_add(&layout, strips * sizeof(uint64_t));
    encoding->zeroed_size = layout.size;
    encoding->far =
        layout_add(&layout, (size_t)encoding->strips * STRIP_BLOCKS * MAX_STUFFED_BLOCK_BYTES);
    return layout.size;
}

size_t jpeg_encoding_scratch_bytes(struct shape shape)
{
    const int blocks =
        divide_up(shape.width, 16) * divide_up(shape.height, 16) * 4 * shape.channels;
    struct jpeg_encoding largest = {.strips = divide_up(blocks, STRIP_BLOCKS - 6)};
    return lay_out(&largest, NULL);
}

void jpeg_encoding_init(struct jpeg_encoding *encoding, const struct jpeg_scan *scan,
                        struct image image, void *scratch)
{
    assert(scan->restart_interval == 0);
    *encoding = (struct jpeg_encoding){.image = image, .grid = grid_of(scan)};
    encoding->strip_mcus = STRIP_BLOCKS / encoding->grid.slots - 1;
    encoding->strips = divide_up(encoding->grid.mcus, encoding->strip_mcus);
    for (int i = 0; i < min_int(image.channels, 2); i++)
        build_tables(&encoding->tables[i], &scan->components[i]);
    lay_out(encoding, scratch);
}
