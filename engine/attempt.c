/* Takes a job through one attempt, and decides what becomes of it. */
#include "engine/attempt.h"

#include <math.h>

#include "engine/worker.h"
#include "image/clock.h"

enum {
    /* A job that is estimated to cost more is heavy. */
    HEAVY_MS = 250,
    /* A light job overruns once it has taken this much more than twice its estimate. */
    OVERRUN_MS = 200,
    /* What each worker may use for headers and plans without a reservation. Few jobs need more. */
    WORKER_POOL_BYTES = 2 << 20
};

/* The part of `size` that must be reserved. */
static size_t beyond_workers_own(size_t size)
{
    return size - min_size(size, WORKER_POOL_BYTES);
}

/* What becomes of a job that has an error, or that has stopped to let others pass. */
static enum next_step after_failure(const struct job *job)
{
    return job->turn.yielded ? NEXT_WAIT : NEXT_REPLY;
}

/* Each stage of an attempt returns NEXT_STAGE if it has succeeded. */
static enum next_step reserve(struct worker *worker, struct job *job, struct amount amount)
{
    struct memory *memory = &worker->engine->memory;
    if (!memory_allows_host(memory, amount.host, &job->error))
        return NEXT_REPLY;
    if (memory_try(memory, &job->reservation, amount))
        return NEXT_STAGE;
    job->wanted.host = max_size(job->wanted.host, amount.host);
    job->wanted.device = max_size(job->wanted.device, amount.device);
    return NEXT_WAIT;
}

/* The size of a plan shows only as it is made. So it gets a limit, which grows until it fits. */
static enum next_step prepare(struct worker *worker, struct attempt *attempt)
{
    struct engine *engine = worker->engine;
    struct job *job = attempt->job;
    struct pool *pool = attempt->pool;
    pool->limit = pool->size + max_size(job->planning_bytes, WORKER_POOL_BYTES);
    /* A helper that reads a header has a copy of the file. */
    const size_t copy = max_size(job->request.image.size, job->request.overlay.size);
    const size_t wanted = beyond_workers_own(pool->limit) + beyond_workers_own(copy);
    const enum next_step next = reserve(worker, job, (struct amount){.host = wanted});
    if (next != NEXT_STAGE)
        return next;

    const struct plan_input common = {.max_pixels = engine->settings.max_pixels,
                                      .images_per_second =
                                          rate_per_second(&engine->rate, clock_ms()),
                                      .font = engine->font,
                                      .face_detector = engine->face_detector,
                                      .deadline = &job->deadline};
    const bool prepared = attempt_prepare(attempt, &engine->settings, common);
    pool->limit = 0;
    if (prepared)
        return NEXT_STAGE;
    if (pool->wanted == 0)
        return after_failure(job);
    job->planning_bytes = pool->wanted + pool->wanted / 2;
    return NEXT_ATTEMPT;
}

static bool may_use_gpu(const struct worker *worker, const struct job *job)
{
    return worker->gpu_lane && !job->left_gpu && job->request.device != DEVICE_CPU;
}

static void choose_device(const struct worker *worker, struct attempt *attempt)
{
    const struct job *job = attempt->job;
    const bool gpu = may_use_gpu(worker, job) && job->kind != JOB_BENCHMARK;
    coders_choose(attempt, gpu ? DEVICE_GPU : DEVICE_CPU, &attempt->coders);
    if (!gpu || job->request.device == DEVICE_GPU)
        return;
    struct coders on_cpu;
    coders_choose(attempt, DEVICE_CPU, &on_cpu);
    if (on_cpu.ms <= attempt->coders.ms)
        attempt->coders = on_cpu;
}

static enum next_step admit(struct worker *worker, const struct attempt *attempt)
{
    struct engine *engine = worker->engine;
    struct job *job = attempt->job;
    const double ms = attempt->coders.ms, timeout = engine->settings.request_timeout;
    if (ms > timeout * 1e3) {
        error_set(&job->error, ERROR_TOO_EXPENSIVE,
                  "this request would take about %.3g s, and request_timeout is %g s; shrink the "
                  "image first, or ask for less",
                  ms / 1e3, timeout);
        return NEXT_REPLY;
    }
    job->overruns_at += 2 * ms;
    return ms <= HEAVY_MS || queue_try_heavy(&engine->queue, job) ? NEXT_STAGE : NEXT_WAIT;
}

static enum next_step leave_gpu(struct worker *worker, struct job *job, const char *reason)
{
    warnings_add(&job->warnings, LEFT_GPU_WARNING "%s", reason);
    atomic_fetch_add(&worker->engine->cpu_fallbacks, 1);
    job->left_gpu = true;
    job->wanted = (struct amount){0};
    return NEXT_ATTEMPT;
}

/*
 * A reply of several parts copies the files, in base64 at worst. The pixels and the coders' memory
 * are freed before that, so the copy can have their room.
 */
static size_t host_amount(const struct attempt *attempt, struct footprint footprint)
{
    const struct job *job = attempt->job;
    const size_t copy = job->reply_copies_files ? footprint.files / 3 * 4 : 0;
    return beyond_workers_own(attempt->pool->size) + result_file_bytes(&job->result) +
           footprint.files + max_size(footprint.block + footprint.heap, copy);
}

static enum next_step place(struct worker *worker, struct attempt *attempt)
{
    struct memory *memory = &worker->engine->memory;
    struct job *job = attempt->job;
    const struct footprint footprint = attempt_lay_out(attempt, NULL, NULL);
    if (!memory_allows_device(memory, footprint.device))
        return leave_gpu(worker, job, "it needs more than gpu_memory");
    const struct amount amount = {host_amount(attempt, footprint), footprint.device};
    /* A job that needs more than its share is heavy, so that light ones cannot fill the budget. */
    if (amount.host > memory->workers_share && !queue_try_heavy(&worker->engine->queue, job))
        return NEXT_WAIT;
    const enum next_step next = reserve(worker, job, amount);
    if (next != NEXT_STAGE)
        return next;
    if (!memory_take_block(memory, &job->reservation, footprint.block, &job->error))
        return NEXT_REPLY;
    attempt_lay_out(attempt, job->reservation.block, job->reservation.device);
    return NEXT_STAGE;
}

static enum next_step run(struct worker *worker, struct attempt *attempt, struct result *result)
{
    struct engine *engine = worker->engine;
    struct job *job = attempt->job;
    const bool on_gpu = attempt->coders.device == DEVICE_GPU;
    if (on_gpu && atomic_load(&engine->gpu_lost))
        return leave_gpu(worker, job, "the GPU is lost");
    const enum next_step next = place(worker, attempt);
    if (next != NEXT_STAGE)
        return next;

    const enum run_end end =
        attempt_run(attempt, on_gpu ? worker->gpu_lane : worker->cpu_lane, result);
    if (end == RUN_LANE_FAILED && on_gpu) {
        if (!gpu_lane_recover(worker->gpu_lane))
            atomic_store(&engine->gpu_lost, true);
        job->gpu_failed = true;
        return leave_gpu(worker, job, job->error.detail);
    }
    if (end == RUN_DONE)
        return NEXT_STAGE;
    return end == RUN_DECLINED && !job->turn.yielded ? NEXT_ATTEMPT : after_failure(job);
}

static int largest_difference(struct image a, struct image b)
{
    /* A trim can differ when the decoders do. */
    if (a.width != b.width || a.height != b.height)
        return UINT8_MAX;
    float largest = 0;
    for (int y = 0; y < a.height; y++)
        for (int i = 0; i < a.width * a.channels; i++)
            largest = fmaxf(largest, fabsf(deep_sample(image_row(a, y), a.sample, i) -
                                           deep_sample(image_row(b, y), b.sample, i)));
    /* In levels of the image's own type; those of floats count as 16-bit ones. */
    return (int)lroundf(fminf(largest, 1) * (a.sample == SAMPLE_8 ? UINT8_MAX : UINT16_MAX));
}

/* The second half of a benchmark. It is planned anew, since a plan keeps what it has measured. */
static enum next_step compare_with_gpu(struct worker *worker, struct job *job,
                                       const struct image *from_cpu)
{
    struct image from_gpu[MAX_OUTPUTS];
    struct attempt attempt = {.job = job, .pool = &worker->pool, .kept = from_gpu};
    enum next_step next = prepare(worker, &attempt);
    if (next != NEXT_STAGE)
        return next;
    coders_choose(&attempt, DEVICE_GPU, &attempt.coders);
    next = run(worker, &attempt, &job->gpu_result);
    for (int i = 0; next == NEXT_STAGE && i < job->request.output_count; i++)
        job->largest_difference =
            max_int(job->largest_difference, largest_difference(from_cpu[i], from_gpu[i]));
    return next;
}

enum next_step worker_attempt(struct worker *worker, struct job *job)
{
    job->overruns_at = clock_ms() + OVERRUN_MS;
    if (!deadline_allows(&job->deadline, &job->error))
        return after_failure(job);

    const bool compares = job->kind == JOB_BENCHMARK && worker->gpu_lane && !job->left_gpu;
    struct image from_cpu[MAX_OUTPUTS];
    struct attempt attempt = {
        .job = job, .pool = &worker->pool, .kept = compares ? from_cpu : NULL};
    enum next_step next = prepare(worker, &attempt);
    if (next == NEXT_STAGE && job->kind != JOB_INFO) {
        choose_device(worker, &attempt);
        next = admit(worker, &attempt);
        if (next == NEXT_STAGE)
            next = run(worker, &attempt, &job->result);
        if (next == NEXT_STAGE && compares)
            next = compare_with_gpu(worker, job, from_cpu);
    }
    if (next != NEXT_STAGE)
        return next;
    /* The reply may need the room that the pixels had. */
    memory_keep_only(&worker->engine->memory, &job->reservation, job->reservation.held.host);
    return NEXT_REPLY;
}
