/* A chain of operations, planned once and ready to run again and again on one lane. */
#pragma once

#include "ops/plan.h"

/* The images are in lane memory. */
struct trial {
    struct lane *lane;
    struct pool pool;
    struct plan *plan;
    void *workspace;
    struct image image;
    struct image overlay; /* Of the image's shape. */
    struct image result;  /* Set by trial_run(). */
};

/* `ops` is written as in /v1/pipeline. The lane is the CPU's, or a stream_lane. */
struct trial trial_open(struct lane *lane, const char *ops, struct shape shape);
void trial_close(struct trial *trial);

/* These three only queue their work. */
void trial_write(struct trial *trial, struct image to, struct image from);
void trial_run(struct trial *trial);
void trial_read(struct trial *trial, struct image to);
void trial_wait(struct trial *trial);

/* The first frame of an image file, in host memory. */
struct image must_decode(const char *path, struct pool *pool);

enum {
    MAX_TIMED_WORKS = 4
};

struct timed_work {
    void (*run)(void *context);
    void *context;
    double median_ms; /* The result. */
};

/*
 * Runs each once to warm up, and then for about `budget_ms`. They take turns, so that a change in
 * the machine's speed meets them all.
 */
void time_in_turns(struct timed_work *works, int count, double budget_ms);

/* The same for one. */
double median_ms(void (*run)(void *context), void *context, double budget_ms);
