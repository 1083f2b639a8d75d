/* The CPU back end's function for each primitive, and what those functions share. */
#pragma once

#include "ops/lane.h"
#include "ops/step.h"

/* Calls `function` with the number of channels as a constant last argument. */
#define WITH_CHANNELS(channels, function, ...)                                                     \
    ((channels) == 1   ? function(__VA_ARGS__, 1)                                                  \
     : (channels) == 2 ? function(__VA_ARGS__, 2)                                                  \
     : (channels) == 3 ? function(__VA_ARGS__, 3)                                                  \
                       : function(__VA_ARGS__, 4))

enum {
    CACHE_LINE = 64,
    LONG_RUN = 1 << 14 /* For cpu_walk(): long enough for memcpy() to reach its speed. */
};

struct cpu_lane {
    struct lane base;
    struct error failure; /* Steps are skipped until wait() has reported it. */
    double lap_started;
    void *room;
    size_t room_size;
    size_t unchecked_work; /* What cpu_advance() has counted since it last looked at the clock. */
};

/*
 * Working memory for one step, aligned to CACHE_LINE and not cleared. NULL fails the lane. No
 * budget counts it, so it must stay within a few MiB; more belongs in step_scratch_bytes().
 */
void *cpu_room(struct cpu_lane *lane, size_t size);
/* Fails the lane once its deadline has passed, or its work is no longer wanted. */
bool cpu_in_time(struct cpu_lane *lane);
/* Counts work, in pixels read, and calls cpu_in_time() now and then. If it fails, stop at once. */
bool cpu_advance(struct cpu_lane *lane, size_t pixels);

/* How cpu_walk() cuts up an image: into bands of rows, and each band into runs of columns. */
struct walk {
    int width, height; /* Of the image. */
    int run, band;
    void (*visit)(const struct step *step, int x, int y, int count, void *state);
    void *state;
};

/* Visits each run of each row, for as long as the lane is in time. Returns whether it saw all. */
bool cpu_walk(struct cpu_lane *lane, const struct step *step, struct walk walk);

void cpu_deep(struct cpu_lane *lane, const struct step *step);
/* For cpu_deep(). The second takes STEP_BLUR, and STEP_RESAMPLE without long taps. */
void cpu_deep_map(struct cpu_lane *lane, const struct step *step);
void cpu_deep_taps(struct cpu_lane *lane, const struct step *step);

/* These take 8-bit images. */
void cpu_fill(struct cpu_lane *lane, const struct step *step);
void cpu_map(struct cpu_lane *lane, const struct step *step);
void cpu_blend(struct cpu_lane *lane, const struct step *step);
void cpu_pick(struct cpu_lane *lane, const struct step *step);
void cpu_taps(struct cpu_lane *lane, const struct step *step);
void cpu_long_taps(struct cpu_lane *lane, const struct step *step);
void cpu_warp(struct cpu_lane *lane, const struct step *step);
void cpu_convolve(struct cpu_lane *lane, const struct step *step);
void cpu_bilateral(struct cpu_lane *lane, const struct step *step);
void cpu_median(struct cpu_lane *lane, const struct step *step);
void cpu_morph(struct cpu_lane *lane, const struct step *step);
void cpu_sobel(struct cpu_lane *lane, const struct step *step);
void cpu_canny(struct cpu_lane *lane, const struct step *step);
void cpu_levels(struct cpu_lane *lane, const struct step *step);
void cpu_bounds(struct cpu_lane *lane, const struct step *step);
