#include "gpu/jpeg/encoding.h"

#include <assert.h>

#include "codec/jpeg/scan.h"
#include "image/layout.h"

/* T.81 annex C. */
static void assign_codes(uint32_t *codes, const struct huffman_spec *spec)
{
    const uint8_t *symbol = spec->symbols;
    uint32_t code = 0;
    for (uint32_t length = 1; length <= 16; length++, code *= 2)
        for (int i = 0; i < spec->counts[length - 1]; i++)
            codes[*symbol++] = code++ << CODE_LENGTH_BITS | length;
}

static void build_tables(struct coder_tables *tables, const struct jpeg_component *component)
{
    for (int i = 0; i < 64; i++) {
        const uint32_t divisor = 8U * component->quantizers[i]; /* The transform's gain is 8. */
        assert(divisor > 0 && divisor < 8 * 256);
        tables->reciprocals[i] = UINT32_MAX / divisor + 1;
        tables->halves[i] = (uint16_t)(divisor / 2);
    }
    assign_codes(tables->dc_codes, &component->dc);
    assign_codes(tables->ac_codes, &component->ac);
}

static size_t lay_out(struct encoding *encoding, void *scratch)
{
    const size_t strips = (size_t)encoding->strips;
    struct layout layout = {.base = scratch};
    encoding->next_strip = layout_add(&layout, sizeof *encoding->next_strip);
    encoding->bit_counts = layout_add(&layout, strips * sizeof(uint64_t));
    encoding->last_bits = layout_add(&layout, strips * sizeof(uint64_t));
    encoding->byte_counts = layout_add(&layout, strips * sizeof(uint64_t));
    encoding->zeroed_size = layout.size;
    encoding->far = layout_add(&layout, strips * STRIP_BLOCKS * MAX_STUFFED_BLOCK_BYTES);
    return layout.size;
}

size_t encoding_scratch_bytes(struct shape shape)
{
    const int blocks =
        divide_up(shape.width, 16) * divide_up(shape.height, 16) * 4 * shape.channels;
    struct encoding largest = {.strips = divide_up(blocks, STRIP_BLOCKS - 6)};
    return lay_out(&largest, NULL);
}

void encoding_init(struct encoding *encoding, const struct jpeg_scan *scan, struct image image,
                   void *scratch)
{
    assert(scan->restart_interval == 0);
    *encoding = (struct encoding){.image = image, .grid = grid_of(scan)};
    encoding->strip_mcus = STRIP_BLOCKS / encoding->grid.slots - 1;
    encoding->strips = divide_up(encoding->grid.mcus, encoding->strip_mcus);
    for (int i = 0; i < min_int(image.channels, 2); i++)
        build_tables(&encoding->tables[i], &scan->components[i]);
    lay_out(encoding, scratch);
}
