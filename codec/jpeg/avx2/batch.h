/* The blocks that the host's coders transform at once, and the memory that they use. */
#pragma once

#include "codec/jpeg/grid.h"
#include "image/pool.h"

enum {
    BATCH_BLOCKS = 16,
    MAX_SLOTS = 6,
    ROW_SLACK = 64 /* What vector code may touch on either side of a row of samples. */
};

/*
 * The coefficients of blocks that lie side by side, in zigzag order. A vector holds the same
 * coefficient of each block, so the transforms need neither to transpose nor to undo the zigzag.
 *
 * BATCH_BLOCKS MCUs fill a batch for each slot: the luma batches by rows, then Cb, then Cr.
 */
struct batch {
    /*
     * A zero run in a damaged file can end up to 16 places past the block, so there is spare room.
     */
    alignas(32) int16_t coefficients[64 + 16][BATCH_BLOCKS];
};

/* Which of those batches holds a block, and in which lane of its vectors. */
struct batch_place {
    uint8_t batch, lane;
    uint8_t component;
};

/* Where one of those batches starts in its component, in blocks. */
struct batch_origin {
    int component, x, y;
    bool inside; /* False if the batch starts past the end of the row of MCUs. */
};

/* Lists the blocks of BATCH_BLOCKS MCUs, in the order of the scan. */
void list_batch_places(const struct grid *grid, struct batch_place *places);

/* The origin of a slot's batch, for the MCUs from column `first` on. */
struct batch_origin batch_origin(const struct grid *grid, int batch, int first, int row);

/* Both give uncleared memory that starts at a cache line. The rows have ROW_SLACK. */
void *allocate_vectors(size_t size, struct pool *pool, struct error *error);
bool allocate_rows(struct image *rows, int width, int height, struct pool *pool,
                   struct error *error);
