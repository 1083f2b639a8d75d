/*
 * STEP_RESAMPLE and STEP_BLUR.
 *
 * SIMD is fast at adding whole arrays ("lines") to each other, and slow at summing within one. That
 * suits the vertical pass. For the horizontal pass, a band of LANES rows is transposed, so that its
 * columns become lines; these are summed, and the results are transposed back. Both passes thus use
 * one loop, whatever the channels. The target is made in vertical strips, to stay in the cache.
 */
#include "ops/pixel/taps.h"

#include <endian.h>
#include <string.h>

#include "cpu/planes.h"
#include "cpu/vector_paths.h"
#include "image/layout.h"

enum {
    STRIP_SAMPLES = 1536,
    BATCH = 32,           /* Target rows that are made together. */
    COLUMN_SLICE = 16,    /* Outputs of the pass across, between two prefetches. */
    ROW_SLICE = 3 * LANES /* Samples of the pass down, likewise. */
};

/* The taps of one direction: tabulated for resampling, or the same everywhere for a blur. */
struct axis {
    struct taps taps;
    int radius;
    int inputs;
};

struct strip {
    const struct step *step;
    const struct vector_paths *loops;
    struct axis across, down;
    int16_t low, high; /* A pass's results are clamped to these. */
    int channels;

    int left, width;                           /* In the target. */
    int first_column, columns;                 /* In the source. The first is even. */
    int first_line, line_count, line_capacity; /* The pairs of rows that `row_lines` holds. */

    struct pair_taps *across_taps;
    int16_t *across_weights, *down_weights;
    uint8_t *last_row;     /* A copy of the source's last row, which is safe to read beyond. */
    int16_t *column_lines; /* For each pair of columns and each channel, a band's rows. */
    int16_t *band;         /* For each of the strip's samples, a band's rows. */
    int16_t *row_lines;    /* For each pair of rows, the strip's samples. */
    int16_t *results;      /* BATCH rows of the strip. */
    size_t line_stride, result_stride;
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

/* How many weights axis_pairs() may write for one output. */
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

/* Loads and stores whole 32-bit words, which compiles to fewer shuffles than bytes would. */
PORTABLE void narrow_pixels(const int16_t *restrict from, uint8_t *restrict to, int count,
                            int channels)
{
    const int first_half = BYTE_ORDER == LITTLE_ENDIAN ? 0 : 16;
    for (int x = 0; x < count; x++) {
        uint16_t wide[4] = {0};
        for (int c = 0; c < channels; c += 2) {
            uint32_t word;
            memcpy(&word, from + x * channels + c, sizeof word);
            wide[c] = (uint16_t)((word >> first_half & 0xffff) ^ BIAS);
            wide[c + 1] = (uint16_t)((word >> (16 - first_half) & 0xffff) ^ BIAS);
        }
        uint8_t pixel[4] = {0};
        taps_narrow(wide, channels, channels == 4 ? pixel : to + x * channels);
        if (channels == 4) {
            const uint32_t word = htole32(pixel_pack(pixel_load(pixel, 4)));
            memcpy(to + x * channels, &word, sizeof word);
        }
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

/* Rows to prefetch. A strip's rows are too short for the hardware prefetcher to follow. */
struct upcoming {
    struct image image;
    int left, top, width, height;
};

/*
 * Prefetches the part of the rows from `from / all` to `to / all`, since all at once would stall.
 * Unless it is inlined, GCC takes it for a function without effect and drops the call.
 */
PORTABLE void prefetch_share(const struct upcoming *rows, int from, int to, int all)
{
    const int end = min_int(rows->top + rows->height * to / all, rows->image.height);
    for (int y = rows->top + rows->height * from / all; y < end; y++) {
        for (int i = 0; i < rows->width * rows->image.channels; i += CACHE_LINE)
            __builtin_prefetch(image_pixel(rows->image, rows->left, y) + i, 0, 2);
    }
}

/* Takes the next LANES source rows through the pass across, and appends them to `row_lines`. */
static void add_band(struct strip *strip)
{
    const struct image source = strip->step->source;
    const int channels = strip->channels;
    const int top = 2 * (strip->first_line + strip->line_count);
    const uint8_t *rows[LANES];
    for (int i = 0; i < LANES; i++)
        rows[i] = top + i < source.height - 1 ? image_pixel(source, strip->first_column, top + i)
                                              : strip->last_row;
    strip->loops->pair(rows, strip->columns, strip->column_lines, channels);

    const struct upcoming next = {source, strip->first_column, top + LANES, strip->columns, LANES};
    const size_t length = (size_t)channels * LANES;
    int16_t *lines = strip->row_lines + (size_t)strip->line_count * strip->line_stride;
    for (int x = 0; x < strip->width; x += COLUMN_SLICE) {
        const int count = min_int(COLUMN_SLICE, strip->width - x);
        prefetch_share(&next, x, x + count, strip->width);
        strip->loops->weigh((struct weighing){strip->across_taps + x, count, strip->column_lines,
                                              2 * length, (int)length, strip->low, strip->high,
                                              strip->band, length});
        strip->loops->transpose(strip->band, LANES, COLUMN_SLICE * channels, LANES / 2,
                                lines + 2 * x * channels, strip->line_stride);
    }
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

    const struct upcoming next = {target, strip->left, top, strip->width, count};
    const int samples = strip->width * strip->channels;
    for (int at = 0; at < samples; at += ROW_SLICE) {
        const int length = min_int(ROW_SLICE, samples - at);
        prefetch_share(&next, at, at + length, samples);
        strip->loops->weigh((struct weighing){taps, count, strip->row_lines + 2 * at,
                                              strip->line_stride, length, strip->low, strip->high,
                                              strip->results + at, strip->result_stride});
    }
    for (int i = 0; i < count; i++)
        finish_row(strip->results + (size_t)i * strip->result_stride,
                   image_pixel(target, strip->left, top + i), strip->width, strip->channels);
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

static size_t lay_out(struct strip *strip, struct layout *layout)
{
    const size_t width = (size_t)strip->width, channels = (size_t)strip->channels;
    const size_t samples = align_up(align_up(width, COLUMN_SLICE) * channels, LANES);
    const size_t inputs = (size_t)strip->columns * channels + PAIR_READ;
    /* An odd number of cache lines, so that the lines do not compete for the same sets. */
    strip->line_stride = 2 * samples + LANES;
    strip->result_stride = samples | LANES;
    strip->line_capacity = strip->down.taps.count + 2 * LANES;

    const size_t word = sizeof(int16_t);
    strip->across_taps = layout_add(layout, width * sizeof(struct pair_taps));
    strip->across_weights = layout_add(layout, word * width * axis_room(&strip->across));
    strip->down_weights = layout_add(layout, word * BATCH * axis_room(&strip->down));
    strip->last_row = layout_add(layout, word * (inputs / 2 + 1));
    strip->column_lines = layout_add(layout, word * inputs * LANES);
    strip->band = layout_add(layout, word * COLUMN_SLICE * channels * LANES);
    strip->row_lines = layout_add(layout, word * (size_t)strip->line_capacity * strip->line_stride);
    strip->results = layout_add(layout, word * BATCH * strip->result_stride);
    return layout->size;
}

static bool make_strip(struct cpu_lane *lane, struct strip *strip)
{
    uint8_t *room = cpu_room(lane, lay_out(strip, &(struct layout){0}));
    if (!room)
        return false;
    lay_out(strip, &(struct layout){.base = room});
    const struct image source = strip->step->source;
    memcpy(strip->last_row, image_pixel(source, strip->first_column, source.height - 1),
           (size_t)strip->columns * (size_t)strip->channels);
    for (int i = 0; i < strip->width; i++) {
        strip->across_taps[i] =
            axis_pairs(&strip->across, strip->left + i,
                       strip->across_weights + (size_t)i * axis_room(&strip->across));
        strip->across_taps[i].first -= strip->first_column / 2;
    }
    for (int top = 0, count; top < strip->step->target.height; top += count) {
        count = make_rows(lane, strip, top);
        if (count == 0 || !cpu_advance(lane, (size_t)count * (size_t)strip->width))
            return false;
    }
    return true;
}

void cpu_taps(struct cpu_lane *lane, const struct step *step)
{
    if (step_has_long_taps(step)) {
        cpu_long_taps(lane, step);
        return;
    }
    const int channels = step->source.channels;
    struct strip strip = {.step = step,
                          .loops = fastest_paths(),
                          .across = axis_of(step, &step->resample.across, step->source.width),
                          .down = axis_of(step, &step->resample.down, step->source.height),
                          .low = channels_have_alpha(channels) ? -BIAS : 0,
                          .high = channels_have_alpha(channels) ? WIDE_MAX - BIAS : 255,
                          .channels = channels};

    for (int left = 0; left < step->target.width; left += strip.width) {
        place_strip(&strip, left);
        if (!make_strip(lane, &strip))
            return;
    }
}
