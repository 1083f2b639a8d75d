/* STEP_WARP. Positions and mixing are vector work; only fetching the neighbours is not. */
#include "ops/pixel/warp.h"

#include <endian.h>
#include <string.h>

#include "cpu/planes.h"

/* A turned row crosses many source rows, so the target is made in squares. */
enum {
    SQUARE = 64
};

struct warp_run {
    int columns[SQUARE], rows[SQUARE];
    int across[SQUARE], down[SQUARE];
    uint32_t corners[4][SQUARE]; /* From pixel_pack(). */
};

/* May read one byte past a colour pixel without alpha. */
PORTABLE uint32_t load_packed(const uint8_t *samples, int channels)
{
    if (channels < 3)
        return pixel_pack(pixel_load(samples, channels));
    uint32_t word;
    memcpy(&word, samples, sizeof word);
    return le32toh(word) | (channels == 3 ? 0xff000000 : 0);
}

PORTABLE void fetch(const struct step *step, struct warp_run *restrict run, int count, int channels)
{
    const struct image source = step->source;
    const struct warp warp = step->warp;
    /* The next square's run will most likely go on in the same direction. */
    const ptrdiff_t ahead = (run->rows[SQUARE - 1] - run->rows[0]) * (ptrdiff_t)source.stride +
                            (run->columns[SQUARE - 1] - run->columns[0]) * channels;
    const size_t size = source.stride * (size_t)(source.height - 1);
    for (int x = 0; x < count; x++) {
        const int column = run->columns[x], row = run->rows[x];
        if (column >= 0 && column < source.width - 2 && row >= 0 && row < source.height - 1) {
            const uint8_t *first = image_row(source, row) + column * channels;
            if ((size_t)(first - source.pixels + ahead) < size)
                __builtin_prefetch(first + ahead, 0, 2);
            for (int i = 0; i < 4; i++)
                run->corners[i][x] =
                    load_packed(first + (i / 2 ? source.stride : 0) + i % 2 * channels, channels);
        } else {
            for (int i = 0; i < 4; i++)
                run->corners[i][x] =
                    pixel_pack(warp_pixel(&warp, source, channels, column + i % 2, row + i / 2));
        }
    }
}

PORTABLE void mix(const struct warp_run *restrict run, struct planes *restrict planes, int count,
                  bool has_alpha)
{
    for (int x = 0; x < count; x++) {
        const struct pixel corners[4] = {
            pixel_unpack(run->corners[0][x]), pixel_unpack(run->corners[1][x]),
            pixel_unpack(run->corners[2][x]), pixel_unpack(run->corners[3][x])};
        const struct warp_position at = {{0, run->across[x]}, {0, run->down[x]}};
        planes_set(planes, x, warp_mix(corners, at, has_alpha));
    }
}

VECTORIZED static void warp_run(const struct step *step, int left, int y, int count)
{
    const struct warp warp = step->warp;
    const struct image source = step->source;
    struct warp_run run;
    for (int x = 0; x < SQUARE; x++) {
        const struct warp_position at = warp_locate(&warp, source, left + x, y);
        run.columns[x] = at.x.index;
        run.rows[x] = at.y.index;
        run.across[x] = at.x.fraction;
        run.down[x] = at.y.fraction;
    }
    WITH_CHANNELS(source.channels, fetch, step, &run, count);

    struct planes planes;
    if (channels_have_alpha(step->target.channels))
        mix(&run, &planes, count, true);
    else
        mix(&run, &planes, count, false);
    planes_store(&planes, image_pixel(step->target, left, y), count, step->target.channels);
}

void cpu_warp(struct cpu_lane *lane, const struct step *step)
{
    const struct image target = step->target;
    for (int top = 0; top < target.height && cpu_in_time(lane); top += SQUARE) {
        for (int left = 0; left < target.width; left += SQUARE) {
            for (int y = top; y < min_int(top + SQUARE, target.height); y++)
                warp_run(step, left, y, min_int(SQUARE, target.width - left));
        }
    }
}
