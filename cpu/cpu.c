#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/steps.h"
#include "image/clock.h"

enum {
    KEPT_ROOM = 4 << 20,   /* More room than this is freed after the step that needed it. */
    CHECK_EVERY = 1 << 19, /* Pixels: about a millisecond of most steps. */
    CALL_PIXELS = 16       /* Starting on a run costs as much as this many pixels. */
};

static void (*const steps[STEP_KIND_COUNT])(struct cpu_lane *, const struct step *) = {
    [STEP_FILL] = cpu_fill,     [STEP_MAP] = cpu_map,           [STEP_BLEND] = cpu_blend,
    [STEP_PICK] = cpu_pick,     [STEP_RESAMPLE] = cpu_taps,     [STEP_WARP] = cpu_warp,
    [STEP_BLUR] = cpu_taps,     [STEP_CONVOLVE] = cpu_convolve, [STEP_BILATERAL] = cpu_bilateral,
    [STEP_MEDIAN] = cpu_median, [STEP_ERODE] = cpu_morph,       [STEP_DILATE] = cpu_morph,
    [STEP_SOBEL] = cpu_sobel,   [STEP_CANNY] = cpu_canny,       [STEP_LEVELS] = cpu_levels,
    [STEP_BOUNDS] = cpu_bounds,
};

static void free_room(struct cpu_lane *lane)
{
    free(lane->room);
    lane->room = NULL;
    lane->room_size = 0;
}

void *cpu_room(struct cpu_lane *lane, size_t size)
{
    if (size <= lane->room_size)
        return lane->room;
    free_room(lane);
    lane->room = aligned_alloc(CACHE_LINE, align_up(size, CACHE_LINE));
    if (!lane->room) {
        error_no_memory(&lane->failure);
        return NULL;
    }
    /* Vector loops run on past a row's end. What they find there is unused, but must be defined. */
    lane->room_size = size;
    return memset(lane->room, 0, size);
}

bool cpu_in_time(struct cpu_lane *lane)
{
    return lane->failure.code == ERROR_NONE && deadline_allows(lane->base.deadline, &lane->failure);
}

bool cpu_advance(struct cpu_lane *lane, size_t pixels)
{
    lane->unchecked_work += pixels + CALL_PIXELS;
    if (lane->unchecked_work < CHECK_EVERY)
        return true;
    lane->unchecked_work = 0;
    return cpu_in_time(lane);
}

bool cpu_walk(struct cpu_lane *lane, const struct step *step, struct walk walk)
{
    for (int top = 0; top < walk.height; top += walk.band) {
        const int bottom = min_int(top + walk.band, walk.height);
        for (int x = 0; x < walk.width; x += walk.run) {
            const int count = min_int(walk.run, walk.width - x);
            if (!cpu_advance(lane, (size_t)count * (size_t)(bottom - top)))
                return false;
            for (int y = top; y < bottom; y++)
                walk.visit(step, x, y, count, walk.state);
        }
    }
    return true;
}

static void copy(struct lane *lane, void *to, const void *from, size_t size)
{
    (void)lane;
    memcpy(to, from, size);
}

static void run(struct lane *base, const struct step *step)
{
    struct cpu_lane *lane = (struct cpu_lane *)base;
    if (cpu_in_time(lane))
        (step_is_deep(step) ? cpu_deep : steps[step->kind])(lane, step);
    if (lane->room_size > KEPT_ROOM)
        free_room(lane);
}

static void lap(struct lane *base, double *ms)
{
    struct cpu_lane *lane = (struct cpu_lane *)base;
    const double now = clock_ms();
    if (ms)
        *ms += now - lane->lap_started;
    lane->lap_started = now;
}

static bool wait(struct lane *base, struct error *error)
{
    struct cpu_lane *lane = (struct cpu_lane *)base;
    if (lane->failure.code == ERROR_NONE)
        return true;
    *error = lane->failure;
    lane->failure.code = ERROR_NONE;
    return false;
}

static const struct backend backend = {
    .name = "cpu", .write = copy, .read = copy, .run = run, .lap = lap, .wait = wait};

struct lane *cpu_lane_open(struct error *error)
{
    struct cpu_lane *lane = malloc(sizeof *lane);
    if (!lane) {
        error_no_memory(error);
        return NULL;
    }
    *lane = (struct cpu_lane){.base = {.backend = &backend}, .lap_started = clock_ms()};
    return &lane->base;
}

void cpu_lane_close(struct lane *lane)
{
    if (lane)
        free_room((struct cpu_lane *)lane);
    free(lane);
}
