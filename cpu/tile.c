#include "cpu/tile.h"

#include <string.h>

#include "cpu/planes.h"

enum {
    TILE_HEIGHT = 16,
    COSTLY_TILE_HEIGHT = 32
};

static int inside(int index, int length, bool reflects)
{
    return reflects ? reflect(index, length) : clamp_int(index, 0, length - 1);
}

/* Copies columns `from` up to `to` of row `y`. They may reach beyond the image on both sides. */
PORTABLE void load_row(struct image source, int from, int to, int y, bool reflects, uint8_t *row,
                       int channels)
{
    const uint8_t *pixels = image_row(source, y);
    const size_t size = (size_t)channels;
    const int first = max_int(from, 0), end = min_int(to, source.width);
    for (int x = from; x < first; x++, row += size)
        memcpy(row, pixels + (size_t)inside(x, source.width, reflects) * size, size);
    row = mempcpy(row, pixels + (size_t)first * size, (size_t)(end - first) * size);
    for (int x = end; x < to; x++, row += size)
        memcpy(row, pixels + (size_t)inside(x, source.width, reflects) * size, size);
}

/* A tall tile has less margin for its size, but the deadline is checked only between tiles. */
static int tile_height(struct tiling tiling)
{
    const int height = max_int(TILE_HEIGHT, 4 * tiling.margin);
    return tiling.costly ? min_int(height, COSTLY_TILE_HEIGHT) : height;
}

void cpu_tiles(struct cpu_lane *lane, const struct step *step, struct tiling tiling)
{
    const struct image source = step->source;
    const int margin = tiling.margin;
    const int height = min_int(tile_height(tiling), source.height);
    const int most_width = margin <= THIN_MARGIN ? TILE_WIDTH : NARROW_TILE_WIDTH;
    const size_t width = align_up((size_t)min_int(most_width, source.width), TILE_BLOCK);
    const size_t stride =
        align_up(width + 2 * (size_t)margin, TILE_BLOCK) * (size_t)source.channels;
    const size_t size = stride * (size_t)(height + 2 * margin);
    uint8_t *pixels = cpu_room(lane, size * (1 + tiling.room) + tiling.fixed_room);
    if (!pixels)
        return;

    struct tile tile = {.margin = margin,
                        .channels = source.channels,
                        .pixels = pixels,
                        .stride = (int)stride,
                        .room = pixels + size};
    for (tile.top = 0; tile.top < source.height; tile.top += height) {
        tile.height = min_int(height, source.height - tile.top);
        tile.size = stride * (size_t)(tile.height + 2 * margin);
        for (tile.left = 0; tile.left < source.width; tile.left += most_width) {
            if (!cpu_in_time(lane))
                return;
            tile.width = min_int(most_width, source.width - tile.left);
            for (int y = -margin; y < tile.height + margin; y++)
                WITH_CHANNELS(source.channels, load_row, source, tile.left - margin,
                              tile.left + tile.width + margin,
                              inside(tile.top + y, source.height, tiling.reflects), tiling.reflects,
                              pixels + (size_t)(y + margin) * stride);
            tiling.filter(step, &tile);
        }
    }
}
