#include "cpu/tile.h"

#include <string.h>

#include "cpu/planes.h"

enum {
    TILE_HEIGHT = 16
};

static int inside(int index, int length, bool reflects)
{
    return reflects ? reflect(index, length) : clamp_int(index, 0, length - 1);
}

static void load_row(struct image source, int from, int to, int y, bool reflects, uint8_t *row)
{
    const size_t channels = (size_t)source.channels;
    for (int x = from, count; x < to; x += count) {
        count = x < 0 || x >= source.width ? 1 : min_int(to, source.width) - x;
        memcpy(row + (size_t)(x - from) * channels,
               image_pixel(source, inside(x, source.width, reflects), y), (size_t)count * channels);
    }
}

void cpu_tiles(struct cpu_lane *lane, const struct step *step, struct tiling tiling)
{
    const struct image source = step->source;
    const int margin = tiling.margin;
    const int height = min_int(max_int(TILE_HEIGHT, 4 * margin), source.height);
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
                load_row(source, tile.left - margin, tile.left + tile.width + margin,
                         inside(tile.top + y, source.height, tiling.reflects), tiling.reflects,
                         pixels + (size_t)(y + margin) * stride);
            tiling.filter(step, &tile);
        }
    }
}
