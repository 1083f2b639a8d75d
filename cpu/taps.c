/*
 * STEP_RESAMPLE and STEP_BLUR.
 *
 * Vectors are good at summing lines, and bad at summing along one. So a band of LANES rows is
 * transposed, which makes lines of its columns; those are summed, and the results are transposed
 * back into lines of rows. Both passes thus use one loop, whatever the channels. The target is made
 * in strips, so that all this stays in the cache.
 */
#include "ops/pixel/taps.h"

#include <string.h>

#include "cpu/pairs.h"
#include "cpu/planes.h"

enum {
    STRIP_SAMPLES = 1536,
    BATCH = 32, /* Target rows that are made together. */
    PAIRED_ROWS = 8,
    ROWS_AHEAD = 4
};

/* The taps of one direction: tabulated for resampling, or the same everywhere for a blur. */
struct axis {
    struct taps taps;
    int radius;
    int inputs;
};

struct strip {
    const struct step *step;
    const struct pair_loops *loops;
    struct axis across, down;
    struct limits limits;
    int channels;

    int left, width;                           /* In the target. */
    int first_column, columns;                 /* In the source. The first is even. */
    int first_line, line_count, line_capacity; /* The pairs of rows that `row_lines` holds. */

    struct pair_taps *across_taps;
    int16_t *across_weights, *down_weights;
    int16_t *paired_rows;  /* PAIRED_ROWS of the source, with neighbouring pixels paired. */
    int16_t *column_lines; /* For each pair of columns and each channel, a band's rows. */
    int16_t *band;         /* For each of the strip's samples, a band's rows. */
    int16_t *row_lines;    /* For each pair of rows, the strip's samples. */
    int16_t *results;      /* BATCH rows of the strip. */
    size_t paired_stride, line_stride, result_stride;
};

static struct axis axis_of(const struct step *step, const struct taps *taps, int inputs)
{
    if (step->kind == STEP_RESAMPLE)
        return (struct axis){*taps, 0, inputs};
    const struct blur *blur = &step->blur;
    return (struct axis){{.weights = blur->weights, .count = min_int(2 * blur->radius + 1, inputs)},
                         blur->radius,
                         inputs};
}

static int axis_start(const struct axis *axis, int output)
{
    return axis->taps.starts ? axis->taps.starts[output] : max_int(output - axis->radius, 0);
}

static int axis_end(const struct axis *axis, int output)
{
    return min_int(axis->taps.starts ? axis->taps.starts[output] + axis->taps.count
                                     : output + axis->radius + 1,
                   axis->inputs);
}

/* The weights that axis_pairs() may write. */
static size_t axis_room(const struct axis *axis)
{
    return align_up((size_t)axis->taps.count + 2, 2);
}

/* An output's taps, widened to whole pairs. A blur's reflected taps are folded back inside. */
static struct pair_taps axis_pairs(const struct axis *axis, int output, int16_t *weights)
{
    const int start = axis_start(axis, output), base = start & ~1;
    int count = axis_end(axis, output) - start;
    int16_t *inside = weights + (start - base);
    memset(weights, 0, axis_room(axis) * sizeof *weights);

    if (axis->taps.starts) {
        memcpy(inside, axis->taps.weights + (size_t)output * (size_t)axis->taps.count,
               (size_t)count * sizeof *weights);
    } else if (count == 2 * axis->radius + 1) {
        memcpy(inside, axis->taps.weights, (size_t)count * sizeof *weights);
    } else {
        for (int k = 0; k <= 2 * axis->radius; k++)
            inside[reflect(output - axis->radius + k, axis->inputs) - start] +=
                axis->taps.weights[k];
    }
    while (inside[count - 1] == 0)
        count--;
    return (struct pair_taps){weights, base / 2, divide_up(start - base + count, 2)};
}

PORTABLE void narrow_pixels(const int16_t *restrict from, uint8_t *restrict to, int count,
                            int channels)
{
    for (int x = 0; x < count; x++) {
        uint16_t wide[4] = {0};
        for (int c = 0; c < channels; c++)
            wide[c] = (uint16_t)(from[x * channels + c] + BIAS);
        taps_narrow(wide, channels, to + x * channels);
    }
}

VECTORIZED static void finish_row(const int16_t *restrict from, uint8_t *restrict to, int count,
                                  int channels)
{
    if (channels == 2) {
        narrow_pixels(from, to, count, 2);
    } else if (channels == 4) {
        narrow_pixels(from, to, count, 4);
    } else {
        for (int i = 0; i < count * channels; i++)
            to[i] = (uint8_t)from[i];
    }
}

/* The processor does not foresee a strip's short rows by itself. */
static void prefetch_row(struct image image, int left, int y, int width)
{
    for (int i = 0; y < image.height && i < width * image.channels; i += CACHE_LINE)
        __builtin_prefetch(image_pixel(image, left, y) + i, 0, 2);
}

/* Takes the next LANES source rows through the pass across, and appends them to `row_lines`. */
static void add_band(struct strip *strip)
{
    const struct image source = strip->step->source;
    const int channels = strip->channels;
    const int top = 2 * (strip->first_line + strip->line_count);
    const int pairs = (int)align_up((size_t)divide_up(strip->columns, 2) * (size_t)channels, 8);

    for (int row = 0; row < LANES && top + row < source.height; row += PAIRED_ROWS) {
        for (int i = 0; i < min_int(PAIRED_ROWS, source.height - top - row); i++) {
            prefetch_row(source, strip->first_column, top + row + i + ROWS_AHEAD, strip->columns);
            strip->loops->pair(image_pixel(source, strip->first_column, top + row + i),
                               strip->columns,
                               strip->paired_rows + (size_t)i * strip->paired_stride, channels);
        }
        strip->loops->transpose(strip->paired_rows, strip->paired_stride, PAIRED_ROWS, pairs,
                                strip->column_lines + 2 * row, 2 * LANES);
    }

    const size_t length = (size_t)channels * LANES;
    strip->loops->weigh(strip->across_taps, strip->width, strip->column_lines, 2 * length,
                        (int)length, strip->limits, strip->band, length);
    strip->loops->transpose(
        strip->band, LANES, (int)align_up((size_t)strip->width * (size_t)channels, 8), LANES / 2,
        strip->row_lines + (size_t)strip->line_count * strip->line_stride, strip->line_stride);
    strip->line_count += LANES / 2;
}

/* Makes `row_lines` hold the lines from `first` up to `end`. */
static bool reach_lines(struct cpu_lane *lane, struct strip *strip, int first, int end)
{
    while (strip->first_line + strip->line_count < end) {
        if (strip->line_count + LANES / 2 > strip->line_capacity) {
            const int dropped = min_int(first - strip->first_line, strip->line_count);
            strip->first_line += dropped;
            strip->line_count -= dropped;
            memmove(strip->row_lines, strip->row_lines + (size_t)dropped * strip->line_stride,
                    (size_t)strip->line_count * strip->line_stride * sizeof(int16_t));
        }
        if (!cpu_in_time(lane))
            return false;
        add_band(strip);
    }
    return true;
}

/* Makes as many rows from `top` on as one more band allows, and returns their number. */
static int make_rows(struct cpu_lane *lane, struct strip *strip, int top)
{
    const struct image target = strip->step->target;
    if (!reach_lines(lane, strip, axis_start(&strip->down, top) / 2,
                     divide_up(axis_end(&strip->down, top), 2)))
        return 0;

    struct pair_taps taps[BATCH];
    int count = 0;
    for (; count < min_int(BATCH, target.height - top) &&
           axis_end(&strip->down, top + count) <= 2 * (strip->first_line + strip->line_count);
         count++) {
        taps[count] = axis_pairs(&strip->down, top + count,
                                 strip->down_weights + (size_t)count * axis_room(&strip->down));
        taps[count].first -= strip->first_line;
    }
    strip->loops->weigh(taps, count, strip->row_lines, strip->line_stride,
                        strip->width * strip->channels, strip->limits, strip->results,
                        strip->result_stride);
    for (int i = 0; i < count; i++) {
        prefetch_row(target, strip->left, top + i + ROWS_AHEAD, strip->width);
        finish_row(strip->results + (size_t)i * strip->result_stride,
                   image_pixel(target, strip->left, top + i), strip->width, strip->channels);
    }
    return count;
}

/* Chooses the strip that starts at `left`. It takes a bounded part of both images' rows. */
static void place_strip(struct strip *strip, int left)
{
    const int pixels = STRIP_SAMPLES / strip->channels;
    const int most_columns = max_int(pixels, 3 * strip->across.taps.count);
    const int most_width =
        clamp_int((1 << 20) / strip->down.taps.count / strip->channels, 8, pixels);

    strip->left = left;
    strip->first_column = axis_start(&strip->across, left) & ~1;
    strip->width = min_int(most_width, strip->step->target.width - left);
    while ((strip->columns = axis_end(&strip->across, left + strip->width - 1) -
                             strip->first_column) > most_columns)
        strip->width--;
    strip->first_line = strip->line_count = 0;
}

/* Takes `count` int16 from the room, or with none only adds up its size. */
static void *carve(uint8_t *room, size_t *used, size_t count)
{
    const size_t offset = *used;
    *used += align_up(count * sizeof(int16_t), CACHE_LINE);
    return room ? room + offset : NULL;
}

static size_t lay_out(struct strip *strip, uint8_t *room)
{
    const size_t width = (size_t)strip->width, channels = (size_t)strip->channels;
    const size_t samples = align_up(width * channels, LANES);
    const size_t pairs = align_up((size_t)divide_up(strip->columns, 2) * channels, LANES);
    /* An odd number of cache lines, so that the lines do not compete for the same sets. */
    strip->paired_stride = 2 * pairs + LANES;
    strip->line_stride = 2 * samples + LANES;
    strip->result_stride = samples | LANES;
    strip->line_capacity = strip->down.taps.count + 2 * LANES;

    size_t used = 0;
    strip->across_taps = carve(room, &used, width * sizeof(struct pair_taps) / sizeof(int16_t));
    strip->across_weights = carve(room, &used, width * axis_room(&strip->across));
    strip->down_weights = carve(room, &used, BATCH * axis_room(&strip->down));
    strip->paired_rows = carve(room, &used, PAIRED_ROWS * strip->paired_stride);
    strip->column_lines = carve(room, &used, pairs * 2 * LANES);
    strip->band = carve(room, &used, samples * LANES);
    strip->row_lines = carve(room, &used, (size_t)strip->line_capacity * strip->line_stride);
    strip->results = carve(room, &used, BATCH * strip->result_stride);
    return used;
}

static bool make_strip(struct cpu_lane *lane, struct strip *strip)
{
    uint8_t *room = cpu_room(lane, lay_out(strip, NULL));
    if (!room)
        return false;
    lay_out(strip, room);
    for (int i = 0; i < strip->width; i++) {
        strip->across_taps[i] =
            axis_pairs(&strip->across, strip->left + i,
                       strip->across_weights + (size_t)i * axis_room(&strip->across));
        strip->across_taps[i].first -= strip->first_column / 2;
    }
    for (int top = 0, count; top < strip->step->target.height; top += count) {
        count = make_rows(lane, strip, top);
        if (count == 0)
            return false;
    }
    return true;
}

void cpu_taps(struct cpu_lane *lane, const struct step *step)
{
    const int channels = step->source.channels;
    const struct pair_loops *loops;
    const int available = pair_loops_available(&loops);
    struct strip strip = {.step = step,
                          .loops = &loops[available - 1],
                          .across = axis_of(step, &step->resample.across, step->source.width),
                          .down = axis_of(step, &step->resample.down, step->source.height),
                          .limits = channels_have_alpha(channels)
                                        ? (struct limits){-BIAS, WIDE_MAX - BIAS}
                                        : (struct limits){0, 255},
                          .channels = channels};

    for (int left = 0; left < step->target.width; left += strip.width) {
        place_strip(&strip, left);
        if (!make_strip(lane, &strip))
            return;
    }
}
