/*
 * STEP_RESAMPLE where one output is made from thousands of inputs. The strips of taps.c would then
 * take up to 100 MB, so each pass goes over the whole image, with the step's scratch between them.
 */
#include <string.h>

#include "cpu/planes.h"
#include "ops/pixel/taps.h"

/* The taps of an output that lie inside the source. */
static int taps_inside(struct taps taps, int output, int inputs)
{
    return min_int(taps.count, inputs - taps.starts[output]);
}

PORTABLE void sum_across(const uint8_t *restrict pixels, const int16_t *restrict weights, int count,
                         uint8_t *restrict result, int channels)
{
    int sums[4] = {0};
    for (int k = 0; k < count; k++, pixels += channels) {
        uint16_t wide[4];
        if (channels_have_alpha(channels))
            taps_widen(pixels, channels, wide);
        for (int c = 0; c < channels; c++)
            sums[c] += weights[k] * (channels_have_alpha(channels) ? wide[c] : pixels[c]);
    }
    for (int c = 0; c < channels; c++) {
        if (channels_have_alpha(channels))
            ((uint16_t *)result)[c] = taps_wide(sums[c]);
        else
            result[c] = taps_byte(sums[c]);
    }
}

VECTORIZED static bool pass_across(struct cpu_lane *lane, const struct step *step,
                                   struct image between)
{
    const struct image source = step->source;
    const struct taps taps = step->resample.across;
    for (int y = 0; y < between.height; y++) {
        for (int x = 0; x < between.width; x++) {
            if (!cpu_advance(lane, (size_t)taps.count))
                return false;
            WITH_CHANNELS(source.channels, sum_across, image_pixel(source, taps.starts[x], y),
                          taps.weights + (size_t)x * (size_t)taps.count,
                          taps_inside(taps, x, source.width), image_pixel(between, x, y));
        }
    }
    return true;
}

/* Makes `count` pixels of the target's row `y`, from column `left` on. */
VECTORIZED static void run_down(const struct step *step, struct image between, int left, int y,
                                int count)
{
    const struct taps taps = step->resample.down;
    const int channels = step->target.channels, samples = count * channels;
    const bool has_alpha = channels_have_alpha(channels);
    int sums[RUN * 4];
    memset(sums, 0, (size_t)samples * sizeof *sums);
    for (int k = 0, end = taps_inside(taps, y, between.height); k < end; k++) {
        const int weight = taps.weights[(size_t)y * (size_t)taps.count + (size_t)k];
        const uint8_t *row = image_pixel(between, left, taps.starts[y] + k);
        for (int i = 0; i < samples; i++)
            sums[i] += weight * (has_alpha ? ((const uint16_t *)row)[i] : row[i]);
    }

    uint8_t *to = image_pixel(step->target, left, y);
    for (int i = 0; i < samples && !has_alpha; i++)
        to[i] = taps_byte(sums[i]);
    for (int i = 0; i < samples && has_alpha; i += channels) {
        uint16_t wide[4] = {0};
        for (int c = 0; c < channels; c++)
            wide[c] = taps_wide(sums[i + c]);
        taps_narrow(wide, channels, to + i);
    }
}

void cpu_long_taps(struct cpu_lane *lane, const struct step *step)
{
    const struct image between = image_at(step->scratch, step_between_passes(step));
    if (!pass_across(lane, step, between))
        return;
    for (int y = 0; y < step->target.height; y++) {
        for (int x = 0; x < step->target.width; x += RUN) {
            const int count = min_int(RUN, step->target.width - x);
            if (!cpu_advance(lane, (size_t)count * (size_t)step->resample.down.count))
                return;
            run_down(step, between, x, y, count);
        }
    }
}
