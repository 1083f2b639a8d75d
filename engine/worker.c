#include "engine/worker.h"

#include <stdlib.h>

#include "engine/pass.h"
#include "image/clock.h"

/* A job that costs more than this counts as heavy. */
static const double heavy_ms = 250;

static bool gpu_usable(const struct worker *worker)
{
    return worker->gpu_lane && !atomic_load(&worker->engine->gpu_lost);
}

static enum device choose_device(const struct worker *worker, const struct task *task)
{
    const struct job *job = task->job;
    if (job->kind == JOB_BENCHMARK || !worker->gpu_lane)
        return DEVICE_CPU;
    if (job->request.device != DEVICE_AUTO)
        return job->request.device;
    return task_cost(task, DEVICE_GPU) < task_cost(task, DEVICE_CPU) ? DEVICE_GPU : DEVICE_CPU;
}

static bool affordable(const struct worker *worker, const struct task *task, enum device device)
{
    const double seconds = task_cost(task, device) / 1e3;
    const double timeout = worker->engine->settings.request_timeout;
    return seconds <= timeout ||
           error_set(&task->job->error, ERROR_TOO_EXPENSIVE,
                     "this request would take about %.3g s, and request_timeout is %g s; shrink "
                     "the image first, or ask for less",
                     seconds, timeout);
}

/* A plan remembers what it measured, so each pass needs this anew. */
static bool prepare(struct worker *worker, struct task *task)
{
    struct engine *engine = worker->engine;
    task->job->error = (struct error){0};
    return task_prepare(task, task->job, &engine->settings, engine->font,
                        rate_per_second(&engine->rate, clock_ms()));
}

static bool run_on_cpu(struct worker *worker, const struct task *task, struct image *kept)
{
    const struct pass_options options = {.lane = worker->cpu_lane, .kept = kept};
    return pass_run(task, options, &worker->engine->memory, &task->job->result) == PASS_DONE;
}

static enum pass_outcome run_on_gpu(struct worker *worker, struct task *task, struct image *kept,
                                    struct result *result)
{
    struct engine *engine = worker->engine;
    if (!gpu_usable(worker))
        return PASS_GPU_FAULT;

    struct pass_options options = {.lane = worker->gpu_lane, .on_gpu = true, .kept = kept};
    enum pass_outcome outcome = pass_run(task, options, &engine->memory, result);
    if (outcome == PASS_JPEG_REFUSED) {
        options.host_decodes = true;
        outcome =
            prepare(worker, task) ? pass_run(task, options, &engine->memory, result) : PASS_FAILED;
    }

    if (outcome == PASS_TOO_BIG)
        warnings_add(&task->job->warnings, "ran on the CPU: it needs more than gpu_memory");
    if (outcome == PASS_GPU_FAULT && !gpu_lane_recover(worker->gpu_lane))
        atomic_store(&engine->gpu_lost, true);
    return outcome;
}

static void run_on_gpu_or_cpu(struct worker *worker, struct task *task)
{
    struct job *job = task->job;
    const enum pass_outcome outcome = run_on_gpu(worker, task, NULL, &job->result);
    if (outcome == PASS_DONE || outcome == PASS_FAILED)
        return;

    if (outcome == PASS_GPU_FAULT)
        warnings_add(&job->warnings, "ran on the CPU: %s",
                     job->error.code ? job->error.detail : "the GPU is lost");
    atomic_fetch_add(&worker->engine->cpu_fallbacks, 1);
    if (prepare(worker, task) && affordable(worker, task, DEVICE_CPU))
        run_on_cpu(worker, task, NULL);
}

static int largest_difference(struct image a, struct image b)
{
    /* A trim can differ when the decoders do. */
    if (a.width != b.width || a.height != b.height)
        return UINT8_MAX;
    int largest = 0;
    for (int y = 0; y < a.height; y++)
        for (size_t i = 0; i < (size_t)a.width * (size_t)a.channels; i++)
            largest = max_int(largest, abs(image_row(a, y)[i] - image_row(b, y)[i]));
    return largest;
}

static void run_on_both(struct worker *worker, struct task *task)
{
    struct job *job = task->job;
    struct image from_cpu[MAX_OUTPUTS];
    struct image from_gpu[MAX_OUTPUTS];
    if (!run_on_cpu(worker, task, from_cpu) || !gpu_usable(worker) || !prepare(worker, task) ||
        run_on_gpu(worker, task, from_gpu, &job->gpu_result) != PASS_DONE)
        return;
    for (int i = 0; i < job->request.output_count; i++)
        job->largest_difference =
            max_int(job->largest_difference, largest_difference(from_cpu[i], from_gpu[i]));
}

/* Returns false if the job went back into the queue, and is no longer this worker's. */
static bool serve(struct worker *worker, struct job *job)
{
    struct task task = {.job = job};
    if (!job_still_wanted(job) || !prepare(worker, &task) || job->kind == JOB_INFO)
        return true;

    const enum device device = choose_device(worker, &task);
    if (!affordable(worker, &task, device))
        return true;
    if (!job->heavy && task_cost(&task, device) > heavy_ms &&
        !queue_admit_heavy(&worker->engine->queue, job))
        return false;

    if (job->kind == JOB_BENCHMARK)
        run_on_both(worker, &task);
    else if (device == DEVICE_GPU)
        run_on_gpu_or_cpu(worker, &task);
    else
        run_on_cpu(worker, &task, NULL);
    return true;
}

static void finish(struct worker *worker, struct job *job, double started_at)
{
    struct engine *engine = worker->engine;
    const double now = clock_ms();
    job->worker = worker->index;
    if (job->kind != JOB_BENCHMARK)
        job->result.ms[STAGE_TOTAL] = now - started_at;

    size_t reply_size = 0;
    struct result *results[] = {&job->result, &job->gpu_result};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        double *ms = results[i]->ms;
        ms[STAGE_RECEIVE] = job->receive_ms;
        ms[STAGE_QUEUE] = started_at - job->submitted_at;
        ms[STAGE_TOTAL] += ms[STAGE_RECEIVE] + ms[STAGE_QUEUE];
        for (int output = 0; output < job->request.output_count; output++)
            reply_size += results[i]->outputs[output].file.size;
    }
    job_charge_reply(job, reply_size);

    if (job->heavy)
        queue_leave_heavy(&engine->queue);
    if (job->error.code == ERROR_NONE && job->kind != JOB_INFO)
        rate_count(&engine->rate, now);
}

void *worker_main(void *argument)
{
    struct worker *worker = argument;
    if (worker->gpu_lane)
        gpu_lane_adopt(worker->gpu_lane);

    for (struct job *job; (job = queue_pop(&worker->engine->queue));) {
        const double started_at = clock_ms();
        atomic_store(&worker->deadline, job->deadline > started_at ? job->deadline : started_at);
        const bool served = serve(worker, job);
        atomic_store(&worker->deadline, 0);
        if (served) {
            finish(worker, job, started_at);
            job->done(job);
        }
    }
    return NULL;
}
