/* Every step on a deep image: its passes, a pixel at a time, or else deep_map.c or deep_taps.c. */
#include "cpu/steps.h"
#include "ops/deep/passes.h"
#include "ops/work.h"

PORTABLE void run_pixels(enum pass_kind kind, const struct step *step, int left, int y, int count,
                         enum sample_type sample, int channels)
{
    struct image source = step->source;
    source.sample = sample;
    source.channels = channels;
    for (int x = left; x < left + count; x++)
        pass_run(kind, step, source, x, y);
}

/* The passes that read many pixels for one get a loop for each layout of the source. */
PORTABLE void run_pass(enum pass_kind kind, const struct step *step, int left, int y, int count)
{
    const struct image source = step->source;
    if (kind < PASS_TAPS_ACROSS || kind > PASS_MEDIAN)
        run_pixels(kind, step, left, y, count, source.sample, source.channels);
    else if (source.sample == SAMPLE_16)
        WITH_CHANNELS(source.channels, run_pixels, kind, step, left, y, count, SAMPLE_16);
    else
        WITH_CHANNELS(source.channels, run_pixels, kind, step, left, y, count, SAMPLE_FLOAT);
}

#define DEFINE_RUN(kind)                                                                           \
    static void run_##kind(const struct step *step, int left, int y, int count)                    \
    {                                                                                              \
        run_pass(kind, step, left, y, count);                                                      \
    }
#define LIST_RUN(kind) run_##kind,

EACH_PASS(DEFINE_RUN)

static void (*const runs[])(const struct step *, int, int, int) = {EACH_PASS(LIST_RUN)};

/* A pixel takes from nanoseconds to a millisecond, so runs are cut to a length of time. */
static bool walk_pass(struct cpu_lane *lane, const struct step *step, struct deep_pass pass)
{
    const double pixel_ns = 1 + 1e6 * step_work(step) / ((double)pass.width * pass.height);
    const int run = (int)fmax(1e6 / pixel_ns, 1);
    for (int y = 0; y < pass.height; y++) {
        for (int x = 0; x < pass.width; x += run) {
            const int count = min_int(run, pass.width - x);
            if (!cpu_advance(lane, (size_t)(count * pixel_ns)))
                return false;
            runs[pass.kind](step, x, y, count);
        }
    }
    return true;
}

void cpu_deep(struct cpu_lane *lane, const struct step *step)
{
    if (step->kind == STEP_MAP) {
        cpu_deep_map(lane, step);
        return;
    }
    if (step->kind == STEP_BLUR || (step->kind == STEP_RESAMPLE && !step_has_long_taps(step))) {
        cpu_deep_taps(lane, step);
        return;
    }
    const struct deep_passes passes = step_passes(step);
    for (int i = 0; i < passes.count; i++)
        if (!walk_pass(lane, step, passes.list[i]))
            return;
}
