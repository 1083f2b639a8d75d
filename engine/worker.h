/* The engine's insides, for its own files. */
#pragma once

#include "engine/engine.h"
#include "engine/memory.h"
#include "engine/queue.h"
#include "engine/rate.h"

struct worker {
    struct engine *engine;
    int index;
    pthread_t thread;
    struct lane *cpu_lane;
    struct lane *gpu_lane;   /* NULL without a GPU. */
    struct pool pool;        /* For the headers and plans of the job in hand. */
    _Atomic double deadline; /* The deadline of the job in hand; 0 while idle. */
};

struct engine {
    struct engine_settings settings;
    struct font *font;
    struct face_detector *face_detector; /* Or NULL. */
    struct error why_no_faces;
    struct memory memory;
    struct queue queue;
    struct rate rate;

    struct worker *workers;
    int worker_count, started_count;

    bool has_gpu;
    struct gpu gpu;
    struct error why_no_gpu;
    atomic_bool gpu_lost;
    atomic_uint_fast64_t cpu_fallbacks;

    /* For engine_maintain(). */
    uint64_t images_seen;
    double trim_at;
};

/* The thread of the worker in `argument`: serves jobs until the queue is closed. */
void *worker_main(void *argument);

/* Makes attempts at a job until it has an outcome. False if it went back into the queue instead. */
bool worker_serve(struct worker *worker, struct job *job);

enum next_step {
    NEXT_STAGE,   /* The attempt goes on. worker_attempt() never returns this. */
    NEXT_REPLY,   /* The job has its result or its error. */
    NEXT_ATTEMPT, /* Try again at once, with what the job has learnt. */
    NEXT_WAIT     /* Wait for a heavy place and for `job->wanted`, and then try again. */
};

enum next_step worker_attempt(struct worker *worker, struct job *job);

#define LEFT_GPU_WARNING "ran on the CPU: "

/* Sends small files through each worker's GPU lane, so that no request pays for a first use. */
bool workers_warm_up(struct engine *engine, struct error *error);
