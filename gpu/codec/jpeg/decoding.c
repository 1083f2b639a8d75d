#include "gpu/codec/jpeg/decoding.h"

#include <string.h>

#include "codec/jpeg/scan.h"
#include "image/layout.h"

/* A block's 64 longest codes with their extra bits, every byte stuffed, and a marker. */
enum {
    MAX_BLOCK_BYTES = 64 * 4 * 2 + 2
};

static bool build_tables(struct jpeg_decoding *decoding, const struct jpeg_scan *scan)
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

static void lay_out_planes(struct jpeg_decoding *decoding, const struct jpeg_scan *scan, int shrink,
                           struct layout *layout)
{
    const struct image image = decoding->image;
    const struct scaling scaling = scaling_of(scan, shrink);
    decoding->chroma_across = scaling.chroma_across;
    decoding->chroma_down = scaling.chroma_down;
    decoding->interpolate = scaling.interpolate;
    for (int i = 0; i < image.channels; i++) {
        struct plane *plane = &decoding->planes[i];
        plane->image = image.channels == 1 ? image : layout_image(layout, scaling.planes[i]);
        plane->stored_width = scaling.stored[i].width;
        plane->stored_height = scaling.stored[i].height;
        plane->block_size = scaling.block_sizes[i];
        memcpy(plane->quantizers, scan->components[i].quantizers, sizeof plane->quantizers);
    }
}

size_t jpeg_decoding_init(struct jpeg_decoding *decoding, const struct jpeg_scan *scan,
                          struct reduction reduction, void *scratch, void *pixels)
{
    const struct grid grid = grid_of(scan);
    const size_t blocks = (size_t)grid.blocks;
    const size_t data_size =
        scan->progressive ? 0 : min_size(scan->data.size, blocks * MAX_BLOCK_BYTES);
    *decoding = (struct jpeg_decoding){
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
