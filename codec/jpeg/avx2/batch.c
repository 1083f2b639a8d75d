#include "codec/jpeg/avx2/batch.h"

enum {
    CACHE_LINE = 64
};

void list_batch_places(const struct grid *grid, struct batch_place *places)
{
    for (int mcu = 0; mcu < BATCH_BLOCKS; mcu++) {
        for (int slot = 0; slot < grid->slots; slot++) {
            const int component = slot_component(grid, slot);
            const int across = component == 0 ? grid->luma_across : 1;
            const int x = mcu * across + slot % across;
            *places++ = (struct batch_place){slot - slot % across + x / BATCH_BLOCKS,
                                             x % BATCH_BLOCKS, component};
        }
    }
}

struct batch_origin batch_origin(const struct grid *grid, int batch, int first, int row)
{
    const int component = slot_component(grid, batch);
    if (component > 0)
        return (struct batch_origin){component, first, row, true};
    const int across = grid->luma_across;
    const int x = first * across + batch % across * BATCH_BLOCKS;
    return (struct batch_origin){0, x, row * grid->luma_down + batch / across,
                                 x < grid->mcus_across * across};
}

void *allocate_vectors(size_t size, struct pool *pool, struct error *error)
{
    uint8_t *memory = pool_alloc_raw(pool, size + CACHE_LINE, error);
    return memory ? memory + -(uintptr_t)memory % CACHE_LINE : NULL;
}

bool allocate_rows(struct image *rows, int width, int height, struct pool *pool,
                   struct error *error)
{
    /* A stride of an odd number of cache lines keeps the rows from evicting each other. */
    const size_t stride = align_up((size_t)width + 2 * ROW_SLACK, CACHE_LINE) | CACHE_LINE;
    uint8_t *memory = allocate_vectors(stride * (size_t)height, pool, error);
    if (memory)
        *rows = (struct image){memory + ROW_SLACK, stride, width, height, 1};
    return memory != NULL;
}
