/* Walks an image in tiles, each with a margin, so that a filter never meets the border. */
#pragma once

#include "cpu/steps.h"

/* Wide tiles load faster, but with a thick margin they would overflow the cache. */
enum {
    TILE_WIDTH = 2048,
    NARROW_TILE_WIDTH = 512,
    THIN_MARGIN = 4, /* Beyond it, tiles are narrow. */
    TILE_BLOCK = 64  /* Rows may be read, and worked on, up to a multiple of this many pixels. */
};

struct tile {
    int left, top, width, height; /* In the image, without the margin. */
    int margin;
    int channels;
    const uint8_t *pixels; /* From the margin's top left. */
    int stride;
    size_t size; /* In bytes, with the margin. */
    void *room;  /* The filter's working memory, as `struct tiling` asks for it. */
};

typedef void tile_filter(const struct step *step, const struct tile *tile);

struct tiling {
    int margin;
    bool reflects; /* If not, the margin repeats the edge pixel. */
    /* The filter's working memory: `room` bytes for each byte of a tile, plus `fixed_room`. */
    size_t room, fixed_room;
    tile_filter *filter;
    bool costly; /* The filter's time for a pixel grows with the square of the margin. */
};

void cpu_tiles(struct cpu_lane *lane, const struct step *step, struct tiling tiling);

PORTABLE uint8_t least(uint8_t a, uint8_t b)
{
    return a < b ? a : b;
}

PORTABLE uint8_t greatest(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

PORTABLE uint8_t *tile_target(const struct step *step, const struct tile *tile, int y)
{
    return image_row(step->target, tile->top + y) + (size_t)tile->left * (size_t)tile->channels;
}
