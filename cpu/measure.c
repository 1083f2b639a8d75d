/* STEP_LEVELS and STEP_BOUNDS. */
#include "ops/pixel/measure.h"

#include "cpu/planes.h"

/* Neighbouring pixels count into different histograms: increments of one bin would be serial. */
enum {
    COPIES = 4,
    UNSEEN = 256 /* The bin of transparent pixels. */
};

PORTABLE void count_bins(const uint16_t *bins, int count, uint64_t (*histograms)[UNSEEN + 1])
{
    int x = 0;
    for (; x + COPIES <= count; x += COPIES) {
        for (int copy = 0; copy < COPIES; copy++)
            histograms[copy][bins[x + copy]]++;
    }
    for (; x < count; x++)
        histograms[0][bins[x]]++;
}

PORTABLE void count_plane(const uint8_t *levels, const uint8_t *alphas, int count, void *histograms)
{
    uint16_t bins[RUN];
    for (int x = 0; x < count; x++)
        bins[x] = (uint16_t)(!alphas || alphas[x] ? levels[x] : UNSEEN);
    count_bins(bins, count, histograms);
}

VECTORIZED static void count_run(const struct step *step, int left, int y, int count,
                                 void *histograms)
{
    const uint8_t *samples = image_pixel(step->source, left, y);
    const int channels = step->source.channels;
    if (channels == 1) {
        count_plane(samples, NULL, count, histograms);
        return;
    }
    struct planes planes;
    planes_load(&planes, samples, count, channels);
    if (channels >= 3 && step->levels.kind == LEVELS_STRETCH) {
        count_plane(planes.green, planes.alpha, count, histograms);
        count_plane(planes.blue, planes.alpha, count, histograms);
    } else {
        for (int x = 0; x < count; x++)
            planes.red[x] = (uint8_t)pixel_luma(planes_get(&planes, x));
    }
    count_plane(planes.red, planes.alpha, count, histograms);
}

static void tally_levels(struct cpu_lane *lane, const struct step *step, struct tally *up_to)
{
    uint64_t histograms[COPIES][UNSEEN + 1] = {0};
    cpu_walk(lane, step,
             (struct walk){step->source.width, step->source.height, RUN, 1, count_run, histograms});

    struct tally tally = {0};
    for (int level = 0; level < 256; level++) {
        for (int copy = 0; copy < COPIES; copy++) {
            tally.count += histograms[copy][level];
            tally.luma_sum += histograms[copy][level] * (uint64_t)level;
        }
        up_to[level] = tally;
    }
}

void cpu_levels(struct cpu_lane *lane, const struct step *step)
{
    struct tally up_to[256];
    tally_levels(lane, step, up_to);
    const struct tally all = up_to[255];

    const struct levels *levels = &step->levels;
    int best = 0, low = 0, high = 0;
    uint64_t darkest = 0;
    for (int level = 0; level < 256; level++) {
        if (darkest == 0)
            darkest = up_to[level].count;
        if (levels->kind == LEVELS_OTSU &&
            otsu_score(up_to[level], all) > otsu_score(up_to[best], all))
            best = level;
        low += up_to[level].count <= levels_low_rank(levels, all.count);
        high += up_to[level].count <= levels_high_rank(levels, all.count);
    }
    for (int level = 0; level < 256; level++) {
        if (levels->kind == LEVELS_EQUALIZE)
            levels->table[level] = equalize_level(level, up_to[level].count, darkest, all.count);
        else if (levels->kind == LEVELS_STRETCH)
            levels->table[level] = stretch_level(level, low, high);
        else
            levels->table[level] = level > best ? 255 : 0;
    }
}

/* Widens the step's result by a run's content. */
VECTORIZED static void extend_by_run(const struct step *step, int left, int y, int count,
                                     void *unused)
{
    (void)unused;
    const struct image source = step->source;
    struct extent *extent = step->bounds.extent;
    if (extent->bottom > y && left >= source.width - extent->left && left + count <= extent->right)
        return;

    const struct pixel border = bounds_border(&step->bounds, source, source.channels);
    struct planes planes;
    planes_load(&planes, image_pixel(source, left, y), count, source.channels);

    int from_right = 0, from_left = 0;
    for (int x = 0; x < count; x++) {
        const int mask =
            -(int)bounds_is_content(planes_get(&planes, x), border, step->bounds.threshold);
        from_right = max_int(from_right, mask & (source.width - left - x));
        from_left = max_int(from_left, mask & (left + x + 1));
    }
    if (from_left > 0)
        *extent = (struct extent){max_int(extent->left, from_right),
                                  max_int(extent->top, source.height - y),
                                  max_int(extent->right, from_left), y + 1};
}

void cpu_bounds(struct cpu_lane *lane, const struct step *step)
{
    *step->bounds.extent = (struct extent){0};
    cpu_walk(lane, step,
             (struct walk){step->source.width, step->source.height, RUN, 1, extend_by_run});
}
