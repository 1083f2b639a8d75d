/*
 * A job that runs its request on many images, side by side.
 *
 * It has one place in the queue, like any job. The worker that takes it makes a job of its next
 * image, and puts it back at the end. So a single request waits for at most one image of each
 * batch.
 */
#pragma once

#include <pthread.h>

#include "engine/job.h"

struct batch {
    /* Set by the submitter. Both functions run on workers, for several images at once. */
    int count;
    size_t body_bytes; /* What its upload holds of the budget for uploads. */
    /* Gives an image's job its file, or else an error. */
    void (*fill)(struct batch *batch, int index, struct job *image);
    /* Takes an image's outcome, in place of `conclude`. False fails the whole batch. */
    bool (*take)(struct batch *batch, int index, struct job *image, struct error *error);

    /* The engine's own. */
    struct job *job;
    pthread_mutex_t lock;
    int started, running;
    bool queued;
    atomic_size_t kept; /* By batch_keep(). */
};

/* Makes `job` a batch, to be submitted as usual. `batch` must last until the job is cleared. */
void batch_attach(struct batch *batch, struct job *job);

/*
 * Counts memory that holds results until the reply is built. It comes from the budget for uploads,
 * which nobody waits for: jobs that waited for a batch's memory could keep it from ending.
 */
bool batch_keep(struct batch *batch, size_t size, struct error *error);

/* For the worker that has taken the batch from the queue. NULL if there is nothing to run. */
struct job *batch_next_image(struct batch *batch);
/* Gives back what batch_keep() has counted, but for `size` bytes. */
void batch_keep_only(struct batch *batch, size_t size);
