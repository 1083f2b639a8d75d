/*
 * The figures are nanoseconds, measured on one core with AVX-512. The CPU works on whole vectors,
 * tiles and their margins, so for a very narrow or flat image the padding is most of the cost.
 */
#include "ops/work.h"

#include <math.h>

enum {
    TAPS_LANES = 32,  /* The rows, and the samples of a row, that cpu/taps.c takes at a time. */
    TILE_PADDING = 64 /* A row of a tile is padded to a multiple of this many pixels. */
};

static double samples(struct image image)
{
    return (double)image.width * image.height * image.channels;
}

static double padded(double count, int multiple)
{
    return ceil(count / multiple) * multiple;
}

static double square_taps(int radius)
{
    return (2.0 * radius + 1) * (2.0 * radius + 1);
}

static double by_rows_ns(struct image image, double row_ns, double sample_ns)
{
    return row_ns * image.height + sample_ns * samples(image);
}

static double map_ns(const struct step *step)
{
    const int stages = step->map.stage_count;
    return by_rows_ns(step->target, 10 + 8 * stages,
                      0.1 + 0.25 * (stages + step->map.turn.transpose));
}

static double taps_ns(const struct step *step, int across, int down)
{
    const struct image source = step->source, target = step->target;
    const double rows = padded(source.height, TAPS_LANES), channels = source.channels;
    const double between = rows * target.width * channels;
    const double results = padded(target.width * channels, TAPS_LANES) * target.height;
    const double taps =
        between * min_int(across, source.width) + results * min_int(down, source.height);
    const double ns = 0.012 * taps + 0.1 * (rows * source.width * channels + between + results) +
                      10.0 * (source.height + target.height);
    return channels_have_alpha(source.channels) ? 1.3 * ns : ns;
}

static double long_taps_ns(const struct step *step)
{
    const struct image target = step->target;
    const double channels = target.channels;
    return (double)target.width * step->source.height *
               (5 + 0.1 * channels * step->resample.across.count) +
           (double)target.height * step->resample.down.count * (3 + 0.1 * channels * target.width);
}

/* Copying the source into tiles, and `sample_ns` more for each sample of a tile and its margin. */
static double tiles_ns(struct image source, int margin, int tile_height, double sample_ns)
{
    const double rows = source.height + 2.0 * margin * divide_up(source.height, tile_height);
    const double columns =
        padded(source.width, TILE_PADDING) + 2.0 * margin * divide_up(source.width, 512);
    return rows * (25 + margin * source.channels + columns * source.channels * (0.03 + sample_ns));
}

static int tall_tile_height(int margin)
{
    return max_int(16, 4 * margin);
}

/* A filter that takes whole blocks of a row through each tap of a square. */
static double window_ns(struct image source, int radius, double tap_ns)
{
    const double count = padded(source.width, TILE_PADDING) * source.height * source.channels;
    return tiles_ns(source, radius, min_int(tall_tile_height(radius), 32), 0.1) +
           count * (0.2 + tap_ns * square_taps(radius));
}

static double median_ns(struct image source, int radius)
{
    const int height = tall_tile_height(radius);
    if (radius <= 2)
        return tiles_ns(source, radius, height, 0.1) +
               0.015 * square_taps(radius) * samples(source);
    if (radius <= 4)
        return tiles_ns(source, radius, height, 0) +
               0.1 * square_taps(radius) * source.height *
                   padded(source.width * source.channels, TILE_PADDING);
    return tiles_ns(source, radius, height, 0.7) + 8 * samples(source);
}

static double step_ns(const struct step *step)
{
    const struct image source = step->source, target = step->target;
    switch (step->kind) {
    case STEP_FILL:
    case STEP_PICK:
        return by_rows_ns(target, 5, 0.2);
    case STEP_MAP:
        return map_ns(step);
    case STEP_BLEND:
        return by_rows_ns(target, 30, 0.25);
    case STEP_RESAMPLE:
        return step_has_long_taps(step)
                   ? long_taps_ns(step)
                   : taps_ns(step, step->resample.across.count, step->resample.down.count);
    case STEP_WARP:
        return (30 + 3.0 * target.width) * target.height;
    case STEP_BLUR:
        return taps_ns(step, 2 * step->blur.radius + 1, 2 * step->blur.radius + 1);
    case STEP_CONVOLVE:
        return window_ns(source, step->convolve.radius, 0.035);
    case STEP_BILATERAL:
        return window_ns(source, step->bilateral.radius, 0.09);
    case STEP_MEDIAN:
        return median_ns(source, step->radius);
    case STEP_ERODE:
    case STEP_DILATE:
        return tiles_ns(source, step->radius, tall_tile_height(step->radius),
                        0.025 * log2(2 * step->radius + 1));
    case STEP_SOBEL:
        return tiles_ns(source, 1, 16, 0.2);
    case STEP_CANNY:
        return tiles_ns(source, step->canny.aperture / 2 + 1, 16, 0.3) + 1.7 * samples(source);
    case STEP_LEVELS:
    case STEP_BOUNDS:
    case STEP_KIND_COUNT:
        break;
    }
    return by_rows_ns(source, 15, 0.25);
}

/* How many pixels a deep step reads for its two passes, with so many taps in each. */
static double separable_reads(const struct step *step, int across, int down)
{
    return (double)step->target.width *
           ((double)step->source.height * across + (double)step->target.height * down);
}

/* cpu/deep_taps.c takes 16 rows at a time across, and whole vectors of a row down. */
static double deep_taps_ns(const struct step *step, int across, int down)
{
    const struct image source = step->source, target = step->target;
    const double sums = padded(source.height, 16) * target.width * target.channels * across +
                        padded(target.width * target.channels, 64) * target.height * down;
    return 0.03 * sums + 0.5 * samples(source) + samples(target) +
           30.0 * (target.width + target.height);
}

static double deep_map_pixel_ns(const struct map *map)
{
    double ns = map->turn.transpose || map->turn.mirror_x ? 3 : 1;
    for (int i = 0; i < map->stage_count; i++) {
        const struct map_stage *stage = &map->stages[i];
        const bool takes_powers = stage->kind == STAGE_TO_SRGB ||
                                  (stage->kind == STAGE_TONE && stage->tone.exponent != 1);
        ns += takes_powers ? 40 : 2;
    }
    return ns;
}

/* Most deep steps work a pixel at a time, so an image's shape and channels matter little. */
static double deep_step_ns(const struct step *step)
{
    const struct image made = step->target.width > 0 ? step->target : step->source;
    const double pixels = (double)made.width * made.height;
    const double plain = 6 * pixels + 10.0 * made.height;
    switch (step->kind) {
    case STEP_MAP:
        return deep_map_pixel_ns(&step->map) * pixels + 10.0 * made.height;
    case STEP_RESAMPLE:
        return step_has_long_taps(step)
                   ? plain + separable_reads(step, step->resample.across.count,
                                             step->resample.down.count)
                   : deep_taps_ns(step, step->resample.across.count, step->resample.down.count);
    case STEP_BLUR:
        return deep_taps_ns(step, 2 * step->blur.radius + 1, 2 * step->blur.radius + 1);
    case STEP_ERODE:
    case STEP_DILATE:
        return plain + separable_reads(step, min_int(2 * step->radius + 1, made.width),
                                       min_int(2 * step->radius + 1, made.height));
    case STEP_CONVOLVE:
        return plain + 2 * pixels * square_taps(step->convolve.radius);
    case STEP_BILATERAL:
        return plain + 4 * pixels * square_taps(step->bilateral.radius);
    case STEP_MEDIAN:
        return plain +
               1.4 * samples(made) * square_taps(step->radius) * log2(square_taps(step->radius));
    case STEP_WARP:
    case STEP_SOBEL:
        return 2 * plain;
    case STEP_LEVELS:
        return (plain + 5 * DEEP_LEVELS) * (made.sample == SAMPLE_FLOAT ? 2 : 1);
    default:
        return plain;
    }
}

double step_work(const struct step *step)
{
    return (step_is_deep(step) ? deep_step_ns(step) : step_ns(step)) / 1e6;
}
