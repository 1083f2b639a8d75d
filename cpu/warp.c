/* STEP_WARP. Finding positions and interpolating vectorise; fetching the neighbours does not. */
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

/* Whether both pairs of neighbours can be read as 8 bytes from inside the source. */
PORTABLE bool is_interior(struct image source, int column, int row, int channels)
{
    return (column >= 0) & (column <= source.width - divide_up(8, channels)) & (row >= 0) &
           (row < source.height - 1);
}

PORTABLE bool is_outside(struct image source, int column, int row)
{
    return (column < -1) | (column >= source.width) | (row < -1) | (row >= source.height);
}

/* pixel_pack() of the pixel whose samples are the low bytes. */
PORTABLE uint32_t first_pixel(uint32_t samples, int channels)
{
    const uint32_t alpha = channels_have_alpha(channels) ? samples >> 8 * (channels - 1) : 255;
    return (channels < 3 ? (samples & 255) * 0x010101 : samples & 0xffffff) | alpha << 24;
}

PORTABLE void fetch_interior(struct image source, struct warp_run *restrict run, int channels)
{
    size_t offsets[SQUARE];
    for (int x = 0; x < SQUARE; x++)
        offsets[x] = (size_t)run->rows[x] * source.stride + (size_t)(run->columns[x] * channels);
    /* The next square's run will most likely go on in the same direction. */
    const size_t ahead = offsets[SQUARE - 1] - offsets[0];
    const size_t last_row = source.stride * (size_t)(source.height - 1);

    uint64_t pairs[2][SQUARE];
#pragma GCC unroll 4
    for (int x = 0; x < SQUARE; x++) {
        __builtin_prefetch(source.pixels + min_size(offsets[x] + ahead, last_row), 0, 2);
        memcpy(&pairs[0][x], source.pixels + offsets[x], sizeof(uint64_t));
        memcpy(&pairs[1][x], source.pixels + source.stride + offsets[x], sizeof(uint64_t));
    }
    for (int x = 0; x < SQUARE; x++) {
        for (int i = 0; i < 4; i++)
            run->corners[i][x] =
                first_pixel((uint32_t)(le64toh(pairs[i / 2][x]) >> i % 2 * 8 * channels), channels);
    }
}

PORTABLE void fetch(const struct step *step, struct warp_run *restrict run, int count, int channels)
{
    const struct image source = step->source;
    const struct warp warp = step->warp;
    int interior = 0, outside = 0;
    for (int x = 0; x < SQUARE; x++) {
        interior += is_interior(source, run->columns[x], run->rows[x], channels);
        outside += is_outside(source, run->columns[x], run->rows[x]);
    }
    if (interior == SQUARE) {
        fetch_interior(source, run, channels);
        return;
    }
    for (int i = 0; i < 4; i++) {
        for (int x = 0; x < SQUARE; x++)
            run->corners[i][x] = pixel_pack(pixel_of(warp.background));
    }
    for (int x = 0; outside < SQUARE && x < count; x++) {
        const int column = run->columns[x], row = run->rows[x];
        if (is_outside(source, column, row))
            continue;
        for (int i = 0; i < 4; i++)
            run->corners[i][x] =
                pixel_pack(warp_pixel(&warp, source, channels, column + i % 2, row + i / 2));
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

VECTORIZED static void warp_run(const struct step *step, int left, int y, int count, void *unused)
{
    (void)unused;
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
    cpu_walk(lane, step,
             (struct walk){step->target.width, step->target.height, SQUARE, SQUARE, warp_run});
}
