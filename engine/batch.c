#include "engine/batch.h"

#include <stdlib.h>

#include "engine/worker.h"
#include "image/clock.h"
#include "image/lock.h"

struct image_job {
    struct job job;
    int index;
};

void batch_attach(struct batch *batch, struct job *job)
{
    batch->job = job;
    batch->lock = (pthread_mutex_t)BRIEF_LOCK;
    job->batch = batch;
}

bool batch_keep(struct batch *batch, size_t size, struct error *error)
{
    struct memory *memory = &batch->job->engine->memory;
    /* Added first, or another worker could take this batch's memory for that of other requests. */
    const size_t held = batch->body_bytes + atomic_fetch_add(&batch->kept, size);
    if (memory_charge_results(memory, size, held, error))
        return true;
    batch->kept -= size;
    return false;
}

void batch_keep_only(struct batch *batch, size_t size)
{
    const size_t surplus = batch->kept - min_size(batch->kept, size);
    memory_refund_upload(&batch->job->engine->memory, surplus);
    batch->kept -= surplus;
}

static void end_batch(struct batch *batch)
{
    struct job *job = batch->job;
    batch_keep_only(batch, job->conclude(job));
    job->done(job);
}

/*
 * Queues the batch again, or ends it, or leaves both to an image that is still running. Gives up
 * the lock, after which the batch may be gone. The limit on running images keeps heavy ones, which
 * wait in the queue, from filling it.
 */
static void move_on(struct batch *batch)
{
    struct job *job = batch->job;
    const bool more = batch->started < batch->count && job->error.code == ERROR_NONE;
    const bool queues = more && !batch->queued && batch->running < job->engine->worker_count;
    const bool ends = !more && !batch->queued && batch->running == 0;
    batch->queued |= queues;
    pthread_mutex_unlock(&batch->lock);
    if (queues)
        queue_push_again(&job->engine->queue, job);
    else if (ends)
        end_batch(batch);
}

static size_t conclude_image(struct job *image)
{
    struct batch *batch = image->whole->batch;
    struct error error;
    if (batch->take(batch, ((struct image_job *)image)->index, image, &error))
        return 0;
    pthread_mutex_lock(&batch->lock);
    if (batch->job->error.code == ERROR_NONE)
        batch->job->error = error;
    pthread_mutex_unlock(&batch->lock);
    return 0;
}

static void end_image(struct job *image)
{
    struct batch *batch = image->whole->batch;
    job_clear(image);
    free(image);
    pthread_mutex_lock(&batch->lock);
    batch->running--;
    move_on(batch);
}

static struct job *start_image(struct batch *batch, struct image_job *image)
{
    struct job *job = &image->job;
    const struct job *whole = job->whole = batch->job;
    job->request = whole->request;
    job->reply_copies_files = whole->reply_copies_files;
    job->conclude = conclude_image;
    job->done = end_image;
    job->engine = whole->engine;
    job->submitted_at = clock_ms();
    job->deadline = whole->deadline;
    batch->fill(batch, image->index, job);
    return job;
}

/* Past the deadline, a turn in a busy queue for each image would hold up the reply for long. */
static void time_out_images(struct batch *batch, int first)
{
    for (int index = first; index < batch->count; index++) {
        struct image_job image = {.index = index};
        struct job *job = start_image(batch, &image);
        if (job->error.code == ERROR_NONE)
            deadline_allows(&job->deadline, &job->error);
        conclude_image(job);
    }
}

struct job *batch_next_image(struct batch *batch)
{
    struct job *whole = batch->job;
    struct image_job *image = calloc(1, sizeof *image);
    pthread_mutex_lock(&batch->lock);
    batch->queued = false;
    if (!image)
        error_no_memory(&whole->error);
    const bool starts =
        image && whole->error.code == ERROR_NONE && job_has_client(whole, &whole->error);
    const bool late = starts && clock_ms() > whole->deadline.at;
    if (starts) {
        image->index = batch->started;
        batch->started = late ? batch->count : batch->started + 1;
        batch->running++;
    }
    move_on(batch);
    if (late)
        time_out_images(batch, image->index + 1);
    if (starts)
        return start_image(batch, image);
    free(image);
    return NULL;
}
