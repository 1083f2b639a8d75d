/*
 * What a back end offers. A lane is one worker's place on it: on the GPU, one stream.
 *
 * Calls take effect in order, but may return before they have. A failure is kept until wait()
 * reports it. "Lane memory" is where the back end computes; the host must not read it directly.
 */
#pragma once

#include "image/deadline.h"
#include "image/image.h"

struct lane;
struct step;

enum {
    /* CUDA queues a copy of up to 64 KB from pageable memory. A larger one waits for the stream. */
    MAX_QUEUED_PAGEABLE_BYTES = 60000
};

struct backend {
    const char *name;
    /* Copies from host to lane memory. `from` stays untouched until the next wait(). */
    void (*write)(struct lane *lane, void *to, const void *from, size_t size);
    /* Copies from lane to host memory. `to` is ready after the next wait(). */
    void (*read)(struct lane *lane, void *to, const void *from, size_t size);
    /* Runs one primitive. Its images and tables are in lane memory. */
    void (*run)(struct lane *lane, const struct step *step);
    /*
     * Adds the time since the last lap to `*ms`, at the latest in the next wait().
     * NULL only restarts the clock.
     */
    void (*lap)(struct lane *lane, double *ms);
    bool (*wait)(struct lane *lane, struct error *error);
};

/* The first member of each back end's own lane. */
struct lane {
    const struct backend *backend;
    const struct deadline *deadline; /* Of the job in hand, or NULL. */
};
