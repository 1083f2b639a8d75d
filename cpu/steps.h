/* The CPU's way through each primitive, and what those share. */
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
    CACHE_LINE = 64
};

struct cpu_lane {
    struct lane base;
    struct error failure; /* Steps are skipped until wait() has reported it. */
    double lap_started;
    void *room;
    size_t room_size;
};

/* Memory for one step, aligned to CACHE_LINE and holding anything. NULL fails the lane. */
void *cpu_room(struct cpu_lane *lane, size_t size);
/* Fails the lane once its deadline has passed, or its work is no longer wanted. */
bool cpu_in_time(struct cpu_lane *lane);

void cpu_fill(struct cpu_lane *lane, const struct step *step);
void cpu_map(struct cpu_lane *lane, const struct step *step);
void cpu_blend(struct cpu_lane *lane, const struct step *step);
void cpu_pick(struct cpu_lane *lane, const struct step *step);
void cpu_taps(struct cpu_lane *lane, const struct step *step);
void cpu_warp(struct cpu_lane *lane, const struct step *step);
void cpu_convolve(struct cpu_lane *lane, const struct step *step);
void cpu_bilateral(struct cpu_lane *lane, const struct step *step);
void cpu_median(struct cpu_lane *lane, const struct step *step);
void cpu_morph(struct cpu_lane *lane, const struct step *step);
void cpu_sobel(struct cpu_lane *lane, const struct step *step);
void cpu_canny(struct cpu_lane *lane, const struct step *step);
void cpu_levels(struct cpu_lane *lane, const struct step *step);
void cpu_bounds(struct cpu_lane *lane, const struct step *step);
