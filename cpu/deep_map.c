/* STEP_MAP on a deep image. It gives what deep_map() does, but takes a run through each stage. */
#include "cpu/steps.h"
#include "ops/deep/map.h"

/* Calls `function` with an image's sample type and channels as constant last arguments. */
#define WITH_LAYOUT(image, function, ...)                                                          \
    ((image).sample == SAMPLE_8 ? WITH_CHANNELS((image).channels, function, __VA_ARGS__, SAMPLE_8) \
     : (image).sample == SAMPLE_16                                                                 \
         ? WITH_CHANNELS((image).channels, function, __VA_ARGS__, SAMPLE_16)                       \
         : WITH_CHANNELS((image).channels, function, __VA_ARGS__, SAMPLE_FLOAT))

enum {
    DEEP_RUN = 256,
    TRANSPOSED_BAND = 32 /* Rows of the target, which share the source's cache lines. */
};

/* Pixels of a row, as a plane of floats for each channel, so that loops over them vectorise. */
struct deep_run {
    float planes[4][DEEP_RUN];
};

PORTABLE struct deep_pixel run_pixel(const struct deep_run *run, int index)
{
    return (struct deep_pixel){{run->planes[0][index], run->planes[1][index], run->planes[2][index],
                                run->planes[3][index]}};
}

PORTABLE void run_set_pixel(struct deep_run *run, int index, struct deep_pixel pixel)
{
    for (int c = 0; c < 4; c++)
        run->planes[c][index] = pixel.at[c];
}

PORTABLE void load_as(struct deep_run *restrict run, const uint8_t *restrict pixels, int count,
                      enum sample_type sample, int channels)
{
    const struct image row = {(uint8_t *)pixels, 0, count, 1, channels, sample};
    for (int i = 0; i < count; i++)
        run_set_pixel(run, i, deep_load(row, i, 0));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): they are written through `row`. */
PORTABLE void store_as(const struct deep_run *restrict run, uint8_t *restrict pixels, int count,
                       enum sample_type sample, int channels)
{
    const struct image row = {pixels, 0, count, 1, channels, sample};
    for (int i = 0; i < count; i++)
        deep_store(row, i, 0, run_pixel(run, i));
}

VECTORIZED static void load_row(struct deep_run *run, struct image image, int x, int y, int count)
{
    WITH_LAYOUT(image, load_as, run, deep_address(image, x, y), count);
}

VECTORIZED static void store_row(const struct deep_run *run, struct image image, int x, int y,
                                 int count)
{
    WITH_LAYOUT(image, store_as, run, (uint8_t *)deep_address(image, x, y), count);
}

PORTABLE void load_turned(struct deep_run *run, const struct step *step, int left, int y, int count,
                          enum sample_type sample, int channels)
{
    struct image source = step->source;
    source.sample = sample;
    source.channels = channels;
    for (int i = 0; i < count; i++) {
        int column = left + i, row = y;
        turn_position(step->map.turn, source, &column, &row);
        run_set_pixel(run, i, deep_load(source, column, row));
    }
}

static void load(struct deep_run *run, const struct step *step, int x, int y, int count)
{
    const struct turn turn = step->map.turn;
    if (turn.transpose || turn.mirror_x) {
        WITH_LAYOUT(step->source, load_turned, run, step, x, y, count);
    } else {
        turn_position(turn, step->source, &x, &y);
        load_row(run, step->source, x, y, count);
    }
}

PORTABLE void apply_as(enum stage_kind kind, struct map_stage stage, struct deep_run *run,
                       int count, bool clips)
{
    stage.kind = kind;
    for (int i = 0; i < count; i++)
        run_set_pixel(run, i, deep_stage(&stage, run_pixel(run, i), clips));
}

/* The stages that can be vectorised are spelled out, because that needs a constant kind. */
VECTORIZED static void apply(struct map_stage stage, struct deep_run *run, int count, bool clips)
{
    if (stage.kind == STAGE_GRAY)
        apply_as(STAGE_GRAY, stage, run, count, clips);
    else if (stage.kind == STAGE_MATRIX)
        apply_as(STAGE_MATRIX, stage, run, count, clips);
    else if (stage.kind == STAGE_FLATTEN)
        apply_as(STAGE_FLATTEN, stage, run, count, clips);
    else if (stage.kind == STAGE_TONE && stage.tone.exponent == 1)
        apply_as(STAGE_TONE, stage, run, count, clips);
    else
        apply_as(stage.kind, stage, run, count, clips);
}

static void map_run(const struct step *step, int x, int y, int count, void *run)
{
    load(run, step, x, y, count);
    for (int i = 0; i < step->map.stage_count; i++)
        apply(step->map.stages[i], run, count, step->source.sample != SAMPLE_FLOAT);
    store_row(run, step->target, x, y, count);
}

void cpu_deep_map(struct cpu_lane *lane, const struct step *step)
{
    struct deep_run run;
    cpu_walk(lane, step,
             (struct walk){step->target.width, step->target.height, DEEP_RUN,
                           step->map.turn.transpose ? TRANSPOSED_BAND : 1, map_run, &run});
}
