/* STEP_ERODE and STEP_DILATE. Channels do not mix, so a row is just samples. */
#include <string.h>

#include "cpu/tile.h"

PORTABLE void extremes(bool dilates, const uint8_t *restrict from, int apart, uint8_t *restrict to,
                       int count)
{
    if (dilates) {
        for (int i = 0; i < count; i++)
            to[i] = greatest(from[i], from[i + apart]);
    } else {
        for (int i = 0; i < count; i++)
            to[i] = least(from[i], from[i + apart]);
    }
}

/* Each pass over the tile doubles the run that a sample stands for, first down and then across. */
VECTORIZED static void morph_tile(const struct step *step, const struct tile *tile)
{
    const int side = 2 * tile->margin + 1;
    const int units[2] = {tile->stride, tile->channels};
    const uint8_t *from = tile->pixels;
    int count = (int)tile->size;
    int passes = 0;
    for (int axis = 0; axis < 2; axis++) {
        for (int run = 1; run < side; run *= 2) {
            const int apart = min_int(run, side - run) * units[axis];
            uint8_t *to = (uint8_t *)tile->room + (size_t)(passes++ % 2) * tile->size;
            count -= apart;
            extremes(step->kind == STEP_DILATE, from, apart, to, count);
            from = to;
        }
    }
    for (int y = 0; y < tile->height; y++)
        memcpy(tile_target(step, tile, y), from + y * tile->stride,
               (size_t)tile->width * (size_t)tile->channels);
}

void cpu_morph(struct cpu_lane *lane, const struct step *step)
{
    cpu_tiles(lane, step, (struct tiling){.margin = step->radius, .room = 2, .filter = morph_tile});
}
