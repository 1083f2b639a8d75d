/*
 * STEP_RESAMPLE and STEP_BLUR on a deep image. These are the sums of deep_taps(), in the same order
 * and so with the same result, but made for many samples at once. As in taps.c, the pass across
 * transposes a band of rows, so that both passes add whole lines of samples.
 */
#include "cpu/planes.h"
#include "ops/deep/pixel.h"

enum {
    BAND = 16,          /* Rows that go through the pass across together. */
    STRIP_COLUMNS = 128 /* Of the source, transposed at a time, unless the taps are longer. */
};

/* The inputs of one output. Those beyond the image's `length` are reflected. */
struct window {
    const int16_t *weights;
    int start, count, length;
};

PORTABLE struct window window_of(const struct step *step, bool down, int output)
{
    const int length = down ? step->source.height : step->source.width;
    if (step->kind == STEP_BLUR)
        return (struct window){step->blur.weights, output - step->blur.radius,
                               2 * step->blur.radius + 1, length};
    const struct taps taps = down ? step->resample.down : step->resample.across;
    return (struct window){taps.weights + (size_t)output * (size_t)taps.count, taps.starts[output],
                           taps.count, length};
}

PORTABLE int window_end(struct window window)
{
    return min_int(window.start + window.count, window.length);
}

/* `lines` starts with the line of input `first`, and each has `size` samples. */
PORTABLE void weigh(struct window window, const float *restrict lines, size_t stride, int first,
                    int size, float *restrict sums)
{
    for (int i = 0; i < size; i++)
        sums[i] = 0;
    for (int k = 0; k < window.count; k++) {
        if (window.weights[k] == 0)
            continue;
        const float weight = (float)window.weights[k] * (1.0f / WEIGHT_ONE);
        const int input = reflect(window.start + k, window.length);
        const float *line = lines + (size_t)(input - first) * stride;
        for (int i = 0; i < size; i++)
            sums[i] += weight * line[i];
    }
}

/* A part of the pass across. Its lines have a band's rows for each channel. */
struct strip {
    int top, height;
    int left, right;              /* In the target. */
    int first_column, end_column; /* In the source. */
    float *lines;
};

PORTABLE void transpose(struct image source, struct strip strip, enum sample_type sample,
                        int channels)
{
    source.sample = sample;
    source.channels = channels;
    for (int row = 0; row < BAND; row++) {
        const int y = strip.top + min_int(row, strip.height - 1);
        float *to = strip.lines + row;
        for (int x = strip.first_column; x < strip.end_column; x++, to += channels * BAND) {
            const struct deep_pixel pixel = deep_load(source, x, y);
            const struct deep_pixel weighed =
                channels_have_alpha(channels) ? deep_premultiply(pixel) : pixel;
            for (int c = 0; c < channels; c++)
                to[c * BAND] = weighed.at[channels == 2 && c == 1 ? ALPHA : c];
        }
    }
}

PORTABLE void strip_across(const struct step *step, struct image between, struct strip strip,
                           int channels)
{
    if (step->source.sample == SAMPLE_8)
        transpose(step->source, strip, SAMPLE_8, channels);
    else if (step->source.sample == SAMPLE_16)
        transpose(step->source, strip, SAMPLE_16, channels);
    else
        transpose(step->source, strip, SAMPLE_FLOAT, channels);

    for (int x = strip.left; x < strip.right; x++) {
        float sums[4 * BAND];
        weigh(window_of(step, false, x), strip.lines, (size_t)channels * BAND, strip.first_column,
              channels * BAND, sums);
        for (int row = 0; row < strip.height; row++) {
            float *to = (float *)image_row(between, strip.top + row) + (size_t)x * (size_t)channels;
            for (int c = 0; c < channels; c++)
                to[c] = sums[c * BAND + row];
        }
    }
}

VECTORIZED static bool pass_across(struct cpu_lane *lane, const struct step *step,
                                   struct image between)
{
    const int taps = window_of(step, false, 0).count, columns = max_int(STRIP_COLUMNS, 3 * taps);
    struct strip strip = {.lines = cpu_room(lane, sizeof(float) * 4 * BAND * (size_t)columns)};
    if (!strip.lines)
        return false;
    for (strip.top = 0; strip.top < between.height; strip.top += BAND) {
        strip.height = min_int(BAND, between.height - strip.top);
        for (strip.left = 0; strip.left < between.width; strip.left = strip.right) {
            strip.first_column = max_int(window_of(step, false, strip.left).start, 0);
            strip.right = strip.left + 1;
            while (strip.right < min_int(between.width, strip.left + columns) &&
                   window_end(window_of(step, false, strip.right)) <= strip.first_column + columns)
                strip.right++;
            strip.end_column = window_end(window_of(step, false, strip.right - 1));
            if (!cpu_advance(lane, (size_t)(strip.right - strip.left) * (size_t)taps * BAND))
                return false;
            WITH_CHANNELS(between.channels, strip_across, step, between, strip);
        }
    }
    return true;
}

PORTABLE void store_sums(struct image sums, struct image run, enum sample_type sample, int channels)
{
    run.sample = sample;
    run.channels = sums.channels = channels;
    for (int x = 0; x < run.width; x++) {
        const struct deep_pixel sum = deep_load(sums, x, 0);
        deep_store(run, x, 0, channels_have_alpha(channels) ? deep_unpremultiply(sum) : sum);
    }
}

VECTORIZED static void run_down(const struct step *step, struct image between, int left, int y,
                                int count, float *room)
{
    const int channels = between.channels;
    weigh(window_of(step, true, y), (const float *)deep_address(between, left, 0),
          between.stride / sizeof(float), 0, count * channels, room);

    const struct image sums = {.pixels = (uint8_t *)room, .sample = SAMPLE_FLOAT};
    const struct image run = {.pixels = (uint8_t *)deep_address(step->target, left, y),
                              .width = count};
    if (step->target.sample == SAMPLE_8)
        WITH_CHANNELS(channels, store_sums, sums, run, SAMPLE_8);
    else if (step->target.sample == SAMPLE_16)
        WITH_CHANNELS(channels, store_sums, sums, run, SAMPLE_16);
    else
        WITH_CHANNELS(channels, store_sums, sums, run, SAMPLE_FLOAT);
}

void cpu_deep_taps(struct cpu_lane *lane, const struct step *step)
{
    const struct image target = step->target;
    const struct image between = image_at(step->scratch, deep_between_passes(step->source, target));
    if (!pass_across(lane, step, between))
        return;
    alignas(CACHE_LINE) float sums[RUN * 4] = {0};
    /* Runs go down the image, so that the rows of one window are still cached for the next. */
    for (int x = 0; x < target.width; x += RUN) {
        const int count = min_int(RUN, target.width - x);
        for (int y = 0; y < target.height; y++) {
            if (!cpu_advance(lane, (size_t)count * (size_t)window_of(step, true, y).count))
                return;
            run_down(step, between, x, y, count, sums);
        }
    }
}
