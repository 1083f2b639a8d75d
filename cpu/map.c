/* STEP_FILL, STEP_MAP and STEP_PICK: each target pixel comes from one source pixel at most. */
#include "ops/pixel/map.h"

#include <string.h>

#include "cpu/planes.h"
#include "cpu/vector_paths.h"

/* A transposing map reads down columns, so it works in squares that stay in the cache. */
enum {
    SQUARE = 128
};

/* The first run is filled pixel by pixel, and the others are copies of it. */
static void fill_run(const struct step *step, int x, int y, int count, void *unused)
{
    (void)unused;
    const struct image target = step->target;
    if (x > 0 || y > 0) {
        memcpy(image_pixel(target, x, y), target.pixels, (size_t)count * (size_t)target.channels);
        return;
    }
    for (int i = 0; i < count; i++)
        pixel_store(image_pixel(target, i, 0), target.channels, pixel_of(step->fill));
}

void cpu_fill(struct cpu_lane *lane, const struct step *step)
{
    cpu_walk(lane, step,
             (struct walk){step->target.width, step->target.height, LONG_RUN, 1, fill_run});
}

/* An RGB pixel is copied faster as four bytes, where the next pixel overwrites the fourth. */
PORTABLE void copy_pixel(uint8_t *to, const uint8_t *from, bool more_follow, int channels)
{
    if (channels == 3 && more_follow)
        memcpy(to, from, 4);
    else
        memcpy(to, from, (size_t)channels);
}

PORTABLE void gather(uint8_t *restrict to, const uint8_t *restrict from, ptrdiff_t stride,
                     int count, int channels)
{
    /* Either end may be the source's last pixel. */
    copy_pixel(to, from, false, channels);
    for (int x = 1; x < count - 1; x++)
        copy_pixel(to + x * channels, from + x * stride, true, channels);
    copy_pixel(to + (count - 1) * channels, from + (count - 1) * stride, false, channels);
}

PORTABLE void reverse(uint8_t *restrict to, const uint8_t *restrict from, int count, int channels)
{
    gather(to, from, -channels, count, channels);
}

/* Copies the source's pixels for a run of the target's. */
VECTORIZED static void turn_run(const struct step *step, int x, int y, int count, uint8_t *to)
{
    const struct turn turn = step->map.turn;
    const uint8_t *from = turn_locate(turn, step->source, x, y);
    const ptrdiff_t stride = (ptrdiff_t)step->source.stride;
    if (turn.transpose)
        WITH_CHANNELS(step->source.channels, gather, to, from, turn.mirror_y ? -stride : stride,
                      count);
    else
        WITH_CHANNELS(step->source.channels, reverse, to, from, count);
}

PORTABLE void apply(enum stage_kind kind, struct map_stage stage, struct planes *restrict planes,
                    int count)
{
    for (int x = 0; x < count; x++)
        planes_set(planes, x, stage_apply(kind, &stage, planes_get(planes, x)));
}

/* stage_luma_table() in three loops, so that the two without a table look-up vectorise. */
PORTABLE void change_luma(const uint8_t *table, struct planes *restrict planes, int count)
{
    uint8_t lumas[RUN] = {0}, wanted[RUN];
    for (int x = 0; x < count; x++)
        lumas[x] = (uint8_t)pixel_luma(planes_get(planes, x));
    fastest_paths()->look_up(table, lumas, wanted, count);
    for (int x = 0; x < count; x++)
        planes_set(planes, x, pixel_brighten(planes_get(planes, x), wanted[x] - lumas[x]));
}

/* stage_to_srgb() in separate loops, for the same reason. */
PORTABLE void to_srgb(const struct srgb_tables *restrict tables, struct planes *restrict planes,
                      int count)
{
    uint8_t *const colors[3] = {planes->red, planes->green, planes->blue};
    float lights[3][RUN];
    int indices[RUN];
    for (int x = 0; x < count; x++) {
        for (int c = 0; c < 3; c++)
            lights[c][x] = tables->space.to_linear[c][colors[c][x]];
    }
    for (int c = 0; c < 3; c++) {
        for (int x = 0; x < count; x++) {
            const float light[3] = {lights[0][x], lights[1][x], lights[2][x]};
            indices[x] = linear_index(srgb_light(tables->space.to_srgb[c], light));
        }
#pragma GCC unroll 8
        for (int x = 0; x < count; x++)
            colors[c][x] = tables->from_linear[indices[x]];
    }
}

VECTORIZED static void apply_stage(const struct map_stage *stage, struct planes *planes, int count)
{
    switch (stage->kind) {
    case STAGE_GRAY:
        apply(STAGE_GRAY, *stage, planes, count);
        break;
    case STAGE_TABLE:
        fastest_paths()->look_up(stage->table, planes->red, planes->red, count);
        fastest_paths()->look_up(stage->table, planes->green, planes->green, count);
        fastest_paths()->look_up(stage->table, planes->blue, planes->blue, count);
        break;
    case STAGE_LUMA_TABLE:
        change_luma(stage->table, planes, count);
        break;
    case STAGE_MATRIX:
        apply(STAGE_MATRIX, *stage, planes, count);
        break;
    case STAGE_FLATTEN:
        apply(STAGE_FLATTEN, *stage, planes, count);
        break;
    case STAGE_TO_SRGB:
        to_srgb(stage->to_srgb, planes, count);
        break;
    default:
        break;
    }
}

static void map_run(const struct step *step, int x, int y, int count, void *unused)
{
    (void)unused;
    const struct map *map = &step->map;
    const int channels = step->source.channels;
    const bool same_channels = channels == step->target.channels;
    const uint8_t *from = turn_locate(map->turn, step->source, x, y);
    uint8_t *to = image_pixel(step->target, x, y);

    uint8_t turned[RUN * 4];
    if (map->turn.transpose || map->turn.mirror_x) {
        const bool is_all = map->stage_count == 0 && same_channels;
        turn_run(step, x, y, count, is_all ? to : turned);
        if (is_all)
            return;
        from = turned;
    }

    if (map->stage_count == 0) {
        pixels_convert(from, channels, to, step->target.channels, count);
    } else if (map->stage_count == 1 && map->stages[0].kind == STAGE_TABLE && same_channels &&
               !channels_have_alpha(channels)) {
        fastest_paths()->look_up(map->stages[0].table, from, to, count * channels);
    } else {
        struct planes planes;
        planes_load(&planes, from, count, channels);
        for (int i = 0; i < map->stage_count; i++)
            apply_stage(&map->stages[i], &planes, count);
        planes_store(&planes, to, count, step->target.channels);
    }
}

/* Prefetches row `i` of a square of the target, and of its counterpart in the source. */
PORTABLE void prefetch_square(const struct step *step, int left, int top, int i)
{
    const struct image target = step->target;
    if (left + SQUARE > target.width || top + SQUARE > target.height)
        return;
    for (int k = 0; k < SQUARE; k += CACHE_LINE / 4) {
        __builtin_prefetch(turn_locate(step->map.turn, step->source, left + i, top + k), 0, 2);
        __builtin_prefetch(image_pixel(target, left + k, top + i), 0, 2);
    }
}

static void transpose_run(const struct step *step, int x, int y, int count, void *unused)
{
    prefetch_square(step, x + SQUARE, y - y % SQUARE, y % SQUARE);
    map_run(step, x, y, count, unused);
}

void cpu_map(struct cpu_lane *lane, const struct step *step)
{
    const int width = step->target.width, height = step->target.height;
    cpu_walk(lane, step,
             step->map.turn.transpose ? (struct walk){width, height, SQUARE, SQUARE, transpose_run}
                                      : (struct walk){width, height, RUN, 1, map_run});
}

PORTABLE void pick_pixels(const struct step *step, const int32_t *columns, int count,
                          const uint8_t *restrict from, uint8_t *restrict to, int channels)
{
    const int last = step->source.width - 1;
    for (int x = 0; x < count; x++)
        copy_pixel(to + x * channels, from + columns[x] * channels,
                   x < count - 1 && columns[x] < last, channels);
}

static void pick_run(const struct step *step, int x, int y, int count, void *unused)
{
    (void)unused;
    const struct image target = step->target;
    const int32_t *rows = step->pick.rows;
    uint8_t *to = image_pixel(target, x, y);
    if (y > 0 && rows[y] == rows[y - 1])
        memcpy(to, image_pixel(target, x, y - 1), (size_t)count * (size_t)target.channels);
    else
        WITH_CHANNELS(target.channels, pick_pixels, step, step->pick.columns + x, count,
                      image_row(step->source, rows[y]), to);
}

void cpu_pick(struct cpu_lane *lane, const struct step *step)
{
    cpu_walk(lane, step,
             (struct walk){step->target.width, step->target.height, LONG_RUN, 1, pick_run});
}
