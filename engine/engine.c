#include "engine/engine.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/sandbox/pool.h"
#include "cpu/cpu.h"
#include "engine/machine.h"
#include "engine/worker.h"
#include "image/clock.h"
#include "ops/faces/detector.h"
#include "ops/font.h"

/* How far past its job's deadline a worker may be, in a library call that cannot be cut short. */
static const double stuck_after_ms = 60e3;
static const double trim_after_idle_ms = 10e3;

/* The workers beyond the cores are those that wait on the GPU, or that heavy jobs leave free. */
static int default_workers(bool has_gpu)
{
    const int cores = engine_cores();
    return has_gpu ? max_int(2 * cores, 16) : cores + divide_up(cores, 3);
}

static bool add_workers(struct engine *engine, struct error *error)
{
    const int wanted = engine->settings.workers;
    const int count = wanted > 0 ? wanted : default_workers(engine->has_gpu);
    engine->workers = calloc((size_t)count, sizeof *engine->workers);
    if (!engine->workers)
        return error_no_memory(error);
    engine->worker_count = count;

    for (int i = 0; i < count; i++) {
        struct worker *worker = &engine->workers[i];
        worker->engine = engine;
        worker->index = i;
        worker->cpu_lane = cpu_lane_open(error);
        if (!worker->cpu_lane)
            return false;
        if (engine->has_gpu) {
            worker->gpu_lane = gpu_lane_open(&engine->gpu, error);
            if (!worker->gpu_lane)
                return false;
        }
    }
    return true;
}

static void remove_devices(struct engine *engine)
{
    for (int i = 0; i < engine->worker_count; i++) {
        if (engine->workers[i].cpu_lane)
            cpu_lane_close(engine->workers[i].cpu_lane);
        if (engine->workers[i].gpu_lane)
            gpu_lane_close(engine->workers[i].gpu_lane);
    }
    free(engine->workers);
    engine->workers = NULL;
    engine->worker_count = 0;

    if (engine->has_gpu) {
        memory_remove_gpu(&engine->memory);
        gpu_close(&engine->gpu);
        engine->has_gpu = false;
    }
}

/* All of CUDA's set-up ends here: under load, it would stall on a lock in the driver. */
static bool add_gpu_workers(struct engine *engine, struct error *error)
{
    engine->has_gpu =
        gpu_open(&engine->gpu, engine->settings.gpu, engine->settings.gpu_memory, error);
    if (engine->has_gpu && memory_add_gpu(&engine->memory, &engine->gpu, error) &&
        add_workers(engine, error) && workers_warm_up(engine, error))
        return true;
    remove_devices(engine);
    return false;
}

static bool add_devices(struct engine *engine, struct error *error)
{
    switch (engine->settings.device) {
    case DEVICE_GPU:
        return add_gpu_workers(engine, error) || error_prefix(error, "device is gpu, but ");
    case DEVICE_AUTO:
        return add_gpu_workers(engine, &engine->why_no_gpu) || add_workers(engine, error);
    default:
        error_set(&engine->why_no_gpu, ERROR_NONE, "the device setting is cpu");
        return add_workers(engine, error);
    }
}

static bool start_threads(struct engine *engine, struct error *error)
{
    const int count = engine->worker_count;
    assert(engine->workers);
    queue_set_workers(&engine->queue, count);
    memory_add_workers(&engine->memory, count);
    while (engine->started_count < count) {
        struct worker *worker = &engine->workers[engine->started_count];
        const int failure = pthread_create(&worker->thread, NULL, worker_main, worker);
        if (failure)
            return error_set(error, ERROR_INTERNAL, "cannot start a worker: %s",
                             strerrordesc_np(failure));
        pthread_setname_np(worker->thread, "worker");
        engine->started_count++;
    }
    return true;
}

struct engine *engine_start(const struct engine_settings *settings, struct error *error)
{
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        error_no_memory(error);
        return NULL;
    }
    engine->settings = *settings;
    engine->rate = RATE_INITIALIZER;
    queue_init(&engine->queue, settings->queue_size);
    memory_init(&engine->memory,
                settings->host_memory > 0 ? settings->host_memory : machine_memory() / 3 * 2);

    if (settings->face_data)
        engine->face_detector = face_detector_open(settings->face_data, &engine->why_no_faces);
    engine->font = font_open(settings->font, error);
    if (engine->font && helpers_start(engine_cores(), error) && add_devices(engine, error) &&
        start_threads(engine, error))
        return engine;
    engine_stop(engine);
    return NULL;
}

void engine_stop(struct engine *engine)
{
    queue_close(&engine->queue);
    for (int i = 0; i < engine->started_count; i++)
        pthread_join(engine->workers[i].thread, NULL);
    remove_devices(engine);
    helpers_stop();
    if (engine->font)
        font_close(engine->font);
    face_detector_close(engine->face_detector);
    memory_destroy(&engine->memory);
    queue_destroy(&engine->queue);
    free(engine);
}

bool engine_submit(struct engine *engine, struct job *job, struct error *error)
{
    if (job->request.device == DEVICE_GPU && !engine->has_gpu)
        return error_set(error, ERROR_BAD_REQUEST,
                         "device=gpu, but this server uses no GPU; leave it out or say device=cpu");

    job->engine = engine;
    job->submitted_at = clock_ms();
    job->deadline = (struct deadline){job->submitted_at + engine->settings.request_timeout * 1e3,
                                      job_still_wanted};
    return queue_push(&engine->queue, job) ||
           error_set(error, ERROR_OVERLOADED,
                     "%d requests are waiting, which is queue_size; try again shortly",
                     engine->settings.queue_size);
}

struct engine_stats engine_stats(struct engine *engine)
{
    const double now = clock_ms();
    struct engine_stats stats = {
        .device = engine->has_gpu ? "gpu" : "cpu",
        .device_note = engine->has_gpu ? engine->gpu.name : engine->why_no_gpu.detail,
        .why_no_faces = engine->why_no_faces.code ? engine->why_no_faces.detail : NULL,
        .workers = engine->worker_count,
        .queued = queue_length(&engine->queue),
        .queue_size = engine->settings.queue_size,
        .images = rate_total(&engine->rate),
        .images_per_second = rate_per_second(&engine->rate, now),
        .cpu_fallbacks = atomic_load(&engine->cpu_fallbacks),
        .gpu_lost = atomic_load(&engine->gpu_lost),
    };
    memory_report(&engine->memory, &stats);
    for (int i = 0; i < engine->worker_count; i++) {
        const double deadline = atomic_load(&engine->workers[i].deadline);
        stats.busy_workers += deadline > 0;
        stats.worker_stuck |= deadline > 0 && now > deadline + stuck_after_ms;
    }
    return stats;
}

bool engine_wants_reply_memory(const struct engine *engine, const struct job *job)
{
    return job->batch ? memory_is_short_for_uploads(&engine->memory)
                      : memory_is_short_for_jobs(&engine->memory);
}

bool engine_check_ready(const struct engine *engine, struct error *error)
{
    (void)engine;
    return helpers_can_start() ||
           error_set(error, ERROR_UNAVAILABLE, "rasterd-decoder is missing or cannot start");
}

void engine_maintain(struct engine *engine)
{
    helpers_retry();
    const uint64_t images = rate_total(&engine->rate);
    if (images != engine->images_seen) {
        engine->images_seen = images;
        engine->trim_at = clock_ms() + trim_after_idle_ms;
    } else if (clock_ms() > engine->trim_at) {
        engine->trim_at = INFINITY;
        memory_trim();
    }
}
