/* The queue, the workers and the memory that they share. */
#pragma once

#include "engine/job.h"

struct engine_settings {
    enum device device;
    int gpu;
    int workers;          /* 0 follows the cores and the device. */
    uint64_t host_memory; /* 0 follows the machine and its cgroup. */
    uint64_t gpu_memory;  /* 0 follows the card. */
    int queue_size;
    uint64_t max_pixels;
    double request_timeout; /* Seconds. */
    unsigned input_formats; /* Bit format_index() of each. */
    const char *font;
    const char *face_data; /* Or NULL. */
};

struct memory_use {
    uint64_t used, peak, budget;
};

struct engine_stats {
    const char *device;       /* "gpu" or "cpu". */
    const char *device_note;  /* The card's name, or why none is used. */
    const char *why_no_faces; /* NULL if `face_data` was read, or is not set. */
    int workers, busy_workers;
    int queued, queue_size;
    struct memory_use host_memory, gpu_memory;
    uint64_t images;        /* Since the start. */
    uint64_t cpu_fallbacks; /* Jobs meant for the GPU that ran on the CPU. */
    double images_per_second;
    bool gpu_lost;     /* Only a new process can use the GPU again: drain and exit. */
    bool worker_stuck; /* A worker is far past its job's deadline. */
};

/* Returns once the memory is taken and the kernels are warm. */
struct engine *engine_start(const struct engine_settings *settings, struct error *error);
/* Finishes the queued jobs first. Every job and upload must be cleared before this returns. */
void engine_stop(struct engine *engine);

/* Never blocks. On failure, as with a full queue, `done` is not called. */
bool engine_submit(struct engine *engine, struct job *job, struct error *error);
struct engine_stats engine_stats(struct engine *engine);

/* Whether other requests are short of the budget that holds this job's reply. */
bool engine_wants_reply_memory(const struct engine *engine, const struct job *job);
/* Fails while requests that need a helper would. */
bool engine_check_ready(const struct engine *engine, struct error *error);
/* One thread calls this a few times a second. It may block while it starts a helper. */
void engine_maintain(struct engine *engine);

/* The cores that this process may use, by its affinity and its cgroup. */
int engine_cores(void);
