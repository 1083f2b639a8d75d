#include "ops/faces/pyramid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/common/pixels.h"

enum {
    /* LEVEL_RATIO as a fraction: PERIOD pixels of one level become KEPT of the next. */
    PERIOD = 6,
    KEPT = 5,
    RUN = 32, /* Loops take rows in whole runs, so that they need no scalar ending. */
    ROW_ROOM = PYRAMID_MAX_WIDTH + 2 * RUN
};

/* Adds two rows, with the weights `whole` - `share` and `share`. */
PORTABLE void mix_rows(const uint8_t *above, const uint8_t *below, uint16_t share, uint16_t whole,
                       size_t count, uint16_t *restrict mixed)
{
    for (size_t start = 0; start < count; start += RUN)
        for (size_t i = 0; i < RUN; i++)
            mixed[start + i] =
                (uint16_t)(above[start + i] * (uint16_t)(whole - share) + below[start + i] * share);
}

/* In sixteenths, how far the pixels of a period lie beyond those of the larger level. */
static const uint16_t shares[PERIOD] = {2, 5, 8, 11, 14};

/* Bilinear: it mixes every pixel with the next, and leaves out the last of each period. */
VECTORIZED static void shrink(struct image from, struct image to)
{
    uint16_t across[ROW_ROOM], mixed[ROW_ROOM] = {0};
    uint8_t all[ROW_ROOM] = {0};
    for (int x = 0; x < ROW_ROOM; x++)
        across[x] = shares[x % PERIOD];
    for (int y = 0; y < to.height; y++) {
        const int above = y + y / KEPT;
        mix_rows(image_row(from, above), image_row(from, above + 1), shares[y % KEPT], 16,
                 (size_t)from.width, mixed);
        for (size_t start = 0; start < (size_t)from.width; start += RUN)
            for (size_t i = 0, x = start; i < RUN; i++, x++)
                all[x] =
                    (uint16_t)(mixed[x] * (16 - across[x]) + mixed[x + 1] * across[x] + 128) >> 8;
        uint8_t *row = image_row(to, y);
        for (size_t i = 0; KEPT * i < (size_t)to.width; i++)
            memcpy(row + KEPT * i, all + PERIOD * i, sizeof(uint64_t));
    }
}

bool pyramid_make(struct image image, int least_side, struct pyramid *pyramid, struct error *error)
{
    struct shape shapes[MAX_LEVELS], shape = {image.width, image.height, 1};
    size_t bytes = RUN;
    int count = 0;
    for (; count < MAX_LEVELS && min_int(shape.width, shape.height) >= least_side; count++) {
        shapes[count] = shape;
        bytes += shape_bytes(shape);
        shape = (struct shape){shape.width * KEPT / PERIOD, shape.height * KEPT / PERIOD, 1};
    }
    *pyramid = (struct pyramid){.count = count, .memory = calloc(1, bytes)};
    if (!pyramid->memory)
        return error_no_memory(error);

    uint8_t *pixels = pyramid->memory;
    for (int i = 0; i < count; pixels += shape_bytes(shapes[i++])) {
        pyramid->levels[i] = image_at(pixels, shapes[i]);
        if (i == 0)
            image_copy(pyramid->levels[0], image);
        else
            shrink(pyramid->levels[i - 1], pyramid->levels[i]);
    }
    return true;
}

void pyramid_clear(struct pyramid *pyramid)
{
    free(pyramid->memory);
}

/* The two pixels around a position, and the second one's share in 256ths. */
struct neighbors {
    int first, second, share;
};

static struct neighbors neighbors_of(double position, int length)
{
    const int fixed = clamp_int((int)(256 * (position - 0.5)), 0, 256 * (length - 1));
    return (struct neighbors){fixed / 256, min_int(fixed / 256 + 1, length - 1), fixed % 256};
}

VECTORIZED static void interpolate(struct image from, double left, double top, double step,
                                   struct patch *patch)
{
    struct neighbors columns[PATCH_SIDE];
    for (int x = 0; x < PATCH_SIDE; x++)
        columns[x] = neighbors_of(left + (x + 0.5) * step, from.width);
    const int first = columns[0].first, count = columns[PATCH_SIDE - 1].second + 1 - first;
    uint16_t mixed[PATCH_SIDE][ROW_ROOM];
    for (int y = 0; y < PATCH_SIDE; y++) {
        const struct neighbors rows = neighbors_of(top + (y + 0.5) * step, from.height);
        mix_rows(image_row(from, rows.first) + first, image_row(from, rows.second) + first,
                 (uint16_t)rows.share, 256, (size_t)count, mixed[y] + first);
    }
    for (int x = 0; x < PATCH_SIDE; x++) {
        for (int y = 0; y < PATCH_SIDE; y++) {
            const int before = mixed[y][columns[x].first], after = mixed[y][columns[x].second];
            patch->at[y][x] =
                (uint8_t)((256 * before + (after - before) * columns[x].share + 32768) >> 16);
        }
    }
}

void pyramid_cut(const struct pyramid *pyramid, double left, double top, double step,
                 struct patch *patch)
{
    const int level = clamp_int((int)(log(step) / log(LEVEL_RATIO)), 0, pyramid->count - 1);
    const double scale = pow(LEVEL_RATIO, level);
    interpolate(pyramid->levels[level], left / scale, top / scale, step / scale, patch);
}
