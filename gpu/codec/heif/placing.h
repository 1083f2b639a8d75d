/* The kernel that converts a decoded tile to RGB, turns it and puts it in its place. */
#pragma once

#include "gpu/stream.h"

#include "codec/heif/fixed_matrix.h"
#include "codec/heif/placement.h"
#include "gpu/codec/block.h"
#include "image/image.h"

enum {
    PATCH_SIDE = 32, /* Of the square in the frame that a block fills. */
    PLACING_THREADS = 256
};

/* NV12: a plane of luma, and one of Cb and Cr in pairs, at half the width and height. */
struct nv12 {
    const uint8_t *luma, *chroma;
    size_t pitch;
};

struct placing {
    struct nv12 tile;
    struct fixed_matrix matrix;
    struct placement placement;
    struct image frame;
};

PORTABLE int placing_blocks(const struct placing *placing)
{
    return divide_up(placing->placement.width, PATCH_SIDE) *
           divide_up(placing->placement.height, PATCH_SIDE);
}

/* `x` and `y` count from the placement's corner. Chroma is repeated, as on the host. */
PORTABLE void place_pixel(const struct placing *placing, int x, int y)
{
    const struct placement *place = &placing->placement;
    const int across = place->turn & PLACE_LEFT_TO_RIGHT ? place->width - 1 - x : x;
    const int down = place->turn & PLACE_TOP_TO_BOTTOM ? place->height - 1 - y : y;
    const bool transposed = place->turn & PLACE_TRANSPOSED;
    const size_t column = (size_t)place->source_x + (size_t)(transposed ? down : across);
    const size_t row = (size_t)place->source_y + (size_t)(transposed ? across : down);

    const struct nv12 *tile = &placing->tile;
    const uint8_t *pair = tile->chroma + row / 2 * tile->pitch + column / 2 * 2;
    const uint16_t samples[3] = {tile->luma[row * tile->pitch + column], pair[0], pair[1]};
    uint8_t *to = image_row(placing->frame, place->y + y) + 3 * (size_t)(place->x + x);
    UNROLLED
    for (size_t color = 0; color < 3; color++)
        to[color] = fixed_level(&placing->matrix, samples, 1, 3, color);
}

PORTABLE void place_patch(struct unshared *shared, const struct placing *placing, int block)
{
    (void)shared;
    const int width = placing->placement.width, columns = divide_up(width, PATCH_SIDE);
    const int left = block % columns * PATCH_SIDE, top = block / columns * PATCH_SIDE;
    const int bottom = min_int(top + PATCH_SIDE, placing->placement.height);
    EACH_THREAD (thread, PLACING_THREADS) {
        const int x = left + thread % PATCH_SIDE;
        for (int y = top + thread / PATCH_SIDE; x < width && y < bottom;
             y += PLACING_THREADS / PATCH_SIDE)
            place_pixel(placing, x, y);
    }
}

#ifdef __cplusplus
extern "C" {
#endif

void launch_placing(const struct placing *placing, struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
