#include "gpu/jpeg/decoding.h"

#include <string.h>

#include "codec/jpeg/scan.h"
#include "image/layout.h"

/* A block's 64 longest codes with their extra bits, every byte stuffed, and a marker. */
enum {
    MAX_BLOCK_BYTES = 64 * 4 * 2 + 2
};

static bool build_tables(struct decoding *decoding, const struct jpeg_scan *scan)
{
    struct huffman_table *pair = decoding->tables;
    for (int i = 0; i < scan->shape.channels; i++, pair += 2) {
        if (!huffman_table_init(&pair[0], &scan->components[i].dc, true) ||
            !huffman_table_init(&pair[1], &scan->components[i].ac, false))
            return false;
        if (i == 0 || memcmp(pair, pair - 2, 2 * sizeof *pair) != 0)
            decoding->table_pairs = i + 1;
    }
    for (int slot = 0; slot < decoding->grid.slots; slot++) {
        const int used = min_int(slot_component(&decoding->grid, slot), decoding->table_pairs - 1);
        decoding->slot_pairs |= (uint32_t)used << 4 * slot;
    }
    return true;
}

/* Sizes the planes, and decides how chroma is enlarged, as libjpeg-turbo does. */
static void lay_out_planes(struct decoding *decoding, const struct jpeg_scan *scan, int shrink,
                           struct layout *layout)
{
    /* At a reduced scale, 4:2:0 chroma is reduced half as much, and then fits the pixels. */
    const bool chroma_fits = shrink > 1 && decoding->grid.luma_slots == 4;
    decoding->chroma_across = chroma_fits ? 1 : scan->luma_across;
    decoding->chroma_down = chroma_fits ? 1 : scan->luma_down;

    const struct image image = decoding->image;
    const struct shape luma = {image.width, image.height, 1};
    const struct shape chroma = {divide_up(image.width, decoding->chroma_across),
                                 divide_up(image.height, decoding->chroma_down), 1};
    decoding->interpolate = shrink < 8 && (decoding->chroma_across == 1 || chroma.width > 2);

    for (int i = 0; i < image.channels; i++) {
        struct plane *plane = &decoding->planes[i];
        plane->image = image.channels == 1 ? image : layout_image(layout, i == 0 ? luma : chroma);
        plane->block_size = (i > 0 && chroma_fits ? 16 : 8) / shrink;
        memcpy(plane->quantizers, scan->components[i].quantizers, sizeof plane->quantizers);
    }
}

size_t decoding_init(struct decoding *decoding, const struct jpeg_scan *scan,
                     struct reduction reduction, void *scratch, void *pixels)
{
    const struct grid grid = grid_of(scan);
    const size_t blocks = (size_t)grid.blocks;
    const size_t data_size =
        scan->progressive ? 0 : min_size(scan->data.size, blocks * MAX_BLOCK_BYTES);
    *decoding = (struct decoding){
        .grid = grid,
        .restart_blocks = scan->restart_interval * grid.slots,
        .restarts = scan->restart_interval > 0 ? (grid.mcus - 1) / scan->restart_interval : 0,
        .data_size = data_size,
        .tiles = (int)((data_size + TILE_BYTES - 1) / TILE_BYTES),
        .image = image_at(pixels, shape_reduced(scan->shape, reduction)),
    };
    if (!scan->progressive && (data_size == 0 || !build_tables(decoding, scan)))
        return 0;

    struct layout layout = {.base = scratch};
    decoding->next_tile = layout_add(&layout, sizeof *decoding->next_tile);
    decoding->links = layout_add(&layout, (size_t)decoding->tiles * sizeof *decoding->links);
    decoding->zeroed_size = layout.size;

    decoding->dc = layout_add(&layout, blocks * sizeof *decoding->dc);
    decoding->blocks = layout_add(&layout, blocks * sizeof *decoding->blocks);
    decoding->data = layout_add(&layout, data_size);
    lay_out_planes(decoding, scan, reduction.shrink, &layout);
    return layout.size;
}
