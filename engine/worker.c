#include "engine/worker.h"

#include "engine/batch.h"
#include "image/clock.h"

/* Leaves the job holding no memory, and with no outcome. */
static void undo_attempt(struct worker *worker, struct job *job)
{
    result_clear(&job->result);
    result_clear(&job->gpu_result);
    job->error = (struct error){0};
    pool_free(&worker->pool);
    memory_keep_only(&worker->engine->memory, &job->reservation, 0);
}

bool worker_serve(struct worker *worker, struct job *job)
{
    struct engine *engine = worker->engine;
    for (;;) {
        /* Only a heavy job may wait here, so that waiting never takes the last workers. */
        if (job->turn.heavy && !memory_await(&engine->memory, &job->reservation, job->wanted,
                                             &job->deadline, &job->error))
            return true;
        const enum next_step next = worker_attempt(worker, job);
        if (next == NEXT_REPLY)
            return true;
        undo_attempt(worker, job);
        if (next == NEXT_WAIT && !queue_admit_heavy(&engine->queue, job))
            return false;
    }
}

static void add_waiting_times(struct result *result, const struct job *job, double started_at)
{
    double *ms = result->ms;
    ms[STAGE_RECEIVE] = job->receive_ms;
    ms[STAGE_FETCH] = job->fetch_ms;
    ms[STAGE_QUEUE] = started_at - job->submitted_at;
    ms[STAGE_TOTAL] += ms[STAGE_RECEIVE] + ms[STAGE_FETCH] + ms[STAGE_QUEUE];
}

static void finish(struct worker *worker, struct job *job, double started_at)
{
    struct engine *engine = worker->engine;
    const double now = clock_ms();
    job->worker = worker->index;
    if (job->error.code != ERROR_NONE) {
        result_clear(&job->result);
        result_clear(&job->gpu_result);
    } else if (job->kind != JOB_INFO) {
        rate_count(&engine->rate, now);
    }
    if (job->kind != JOB_BENCHMARK)
        job->result.ms[STAGE_TOTAL] = now - started_at;
    add_waiting_times(&job->result, job, started_at);
    add_waiting_times(&job->gpu_result, job, started_at);

    const size_t reply_size = job->conclude(job);
    pool_free(&worker->pool);
    memory_keep_only(&engine->memory, &job->reservation, reply_size);
    queue_leave(&engine->queue, job);
}

void *worker_main(void *argument)
{
    struct worker *worker = argument;
    if (worker->gpu_lane)
        gpu_lane_adopt(worker->gpu_lane);

    for (struct job *job; (job = queue_pop(&worker->engine->queue));) {
        if (job->batch && !(job = batch_next_image(job->batch)))
            continue;
        const double started_at = clock_ms();
        atomic_store(&worker->deadline,
                     job->deadline.at > started_at ? job->deadline.at : started_at);
        const bool served = job->error.code != ERROR_NONE || worker_serve(worker, job);
        atomic_store(&worker->deadline, 0);
        if (served) {
            finish(worker, job, started_at);
            job->done(job);
        }
    }
    return NULL;
}
