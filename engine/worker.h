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
    _Atomic double deadline; /* Of the job in hand; 0 while idle. */
};

struct engine {
    struct engine_settings settings;
    struct font *font;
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
};

/* The thread of the worker in `argument`: serves jobs until the queue is closed. */
void *worker_main(void *argument);

/* Sends a small JPEG through the worker's GPU lane, so that no request pays for a first use. */
bool worker_warm_up(struct worker *worker, struct error *error);
