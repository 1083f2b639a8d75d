/* How a scan's blocks cover the image (T.81 A.2), and how a block orders its coefficients. */
#pragma once

#include <stdalign.h>

#include "image/image.h"

struct jpeg_scan;

/* A "slot" is a block's place in its MCU: the luma blocks by rows, then Cb, then Cr. */
struct grid {
    int luma_across, luma_down; /* Blocks in an MCU. */
    int luma_slots, slots;
    int mcus_across, mcus;
    int blocks;
};

struct block {
    /* In zigzag order. The first is unused, because DC values are kept apart. */
    alignas(16) int16_t coefficients[64];
};

/* The planes that blocks become at some scale, and how their chroma is enlarged to fit luma. */
struct scaling {
    struct shape stored[3]; /* Each component's samples at full scale. */
    struct shape planes[3];
    int block_sizes[3];             /* 8 samples a side, or fewer at a reduced scale. */
    int chroma_across, chroma_down; /* Pixels for each sample of a chroma plane. */
    bool interpolate;               /* Chroma is interpolated, and not repeated. */
};

struct grid grid_of(const struct jpeg_scan *scan);

/* Makes the same choices as libjpeg-turbo, so that the pixels match. */
struct scaling scaling_of(const struct jpeg_scan *scan, int shrink);

PORTABLE int slot_component(const struct grid *grid, int slot)
{
    return max_int(slot - grid->luma_slots + 1, 0);
}

/* The place in the scan of a component's block in column `x` and row `y`. */
PORTABLE int block_index(const struct grid *grid, int component, int x, int y)
{
    if (component > 0)
        return (y * grid->mcus_across + x) * grid->slots + grid->luma_slots + component - 1;
    const int wide = grid->luma_across - 1;
    const int tall = grid->luma_down - 1;
    const int mcu = (y >> tall) * grid->mcus_across + (x >> wide);
    return mcu * grid->slots + (y & tall) * grid->luma_across + (x & wide);
}

struct block_place {
    int component, x, y;
};

/* The inverse of block_index(). */
PORTABLE struct block_place block_place_of(const struct grid *grid, int index)
{
    const int mcu = index / grid->slots;
    const int slot = index % grid->slots;
    struct block_place place = {slot_component(grid, slot), mcu % grid->mcus_across,
                                mcu / grid->mcus_across};
    if (place.component == 0) {
        place.x = place.x * grid->luma_across + slot % grid->luma_across;
        place.y = place.y * grid->luma_down + slot / grid->luma_across;
    }
    return place;
}

/* The index of the block whose DC value predicts this one's. It is negative for the first. */
PORTABLE int previous_in_component(const struct grid *grid, int index)
{
    const int slot = index % grid->slots;
    if (slot == 0)
        return index - 1 - (grid->slots - grid->luma_slots);
    return index - (slot >= grid->luma_slots ? grid->slots : 1);
}

/* A scan of one component has its blocks by rows, and no fillers. */
PORTABLE int component_blocks_across(const struct grid *grid, struct shape shape, int component)
{
    return component == 0 ? divide_up(shape.width, 8) : grid->mcus_across;
}

PORTABLE int component_blocks(const struct grid *grid, struct shape shape, int component)
{
    return component == 0 ? divide_up(shape.width, 8) * divide_up(shape.height, 8) : grid->mcus;
}

/* Whether a slot of the MCU in column `x` and row `y` lies wholly outside the image. */
PORTABLE bool is_filler(const struct grid *grid, struct shape shape, int x, int y, int slot)
{
    x = x * grid->luma_across + (slot & (grid->luma_across - 1));
    y = y * grid->luma_down + (slot >> (grid->luma_across - 1));
    return slot < grid->luma_slots && (8 * x >= shape.width || 8 * y >= shape.height);
}

/* Where the coefficient at `row` and `column` stands in zigzag order. Folds for constants. */
PORTABLE int zigzag(int row, int column)
{
    const bool mirrored = row + column > 7;
    if (mirrored) {
        row = 7 - row;
        column = 7 - column;
    }
    const int diagonal = row + column;
    const int place = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : column);
    return mirrored ? 63 - place : place;
}

/* Whether any block reaches beyond the image. `across` and `down` count luma blocks in an MCU. */
PORTABLE bool blocks_have_padding(struct shape shape, int across, int down)
{
    return shape.width % (8 * across) != 0 || shape.height % (8 * down) != 0;
}
