/*
 * The memory that all requests share.
 *
 * Uploads have a budget apart from jobs, so a full queue can never keep a worker from the memory
 * that it needs to empty it. A job reserves all that it needs before its work, its reply included,
 * and never waits while it holds any.
 */
#pragma once

#include <pthread.h>

#include "engine/arena.h"
#include "engine/engine.h"
#include "gpu/gpu.h"

struct memory {
    pthread_mutex_t lock;
    pthread_cond_t released;
    struct memory_use host, device;
    size_t uploads_used, uploads_budget;
    size_t jobs_used, jobs_budget;
    size_t workers_share; /* Of the jobs' budget, were it divided evenly. */
    size_t most_kept;     /* The most freed memory that workers and helpers may keep for reuse. */
    struct arena pinned;
    size_t pinned_size;
    struct arena device_arena;
    const struct reservation *first_in_line; /* The waiting job that is served next, or NULL. */
    _Atomic double jobs_short_until, uploads_short_until; /* On clock_ms(). */
};

void memory_init(struct memory *memory, size_t host_budget);
void memory_destroy(struct memory *memory);
/* Lets malloc() keep some freed memory for each worker, and takes that off the budget. */
void memory_add_workers(struct memory *memory, int count);

/* Adds the card's memory, and turns a part of the host's budget into pinned memory. */
bool memory_add_gpu(struct memory *memory, const struct gpu *gpu, struct error *error);
void memory_remove_gpu(struct memory *memory);

/* For uploads. NULL when there is no room, or when `size` is more than a fair share. */
void *memory_take_pinned(struct memory *memory, size_t size);
void memory_give_pinned(struct memory *memory, void *part, size_t size);
/* Counts an upload's bytes, unless that would pass the budget. */
bool memory_charge_upload(struct memory *memory, size_t size, struct error *error);
/*
 * The same for a batch's results, where the batch has `held` bytes already. Results may take only
 * seven eighths of that budget, so that other uploads still fit.
 */
bool memory_charge_results(struct memory *memory, size_t size, size_t held, struct error *error);
void memory_refund_upload(struct memory *memory, size_t size);

/* Whether a job could ever have that much. The first fails with ERROR_TOO_LARGE. */
bool memory_allows_host(const struct memory *memory, size_t size, struct error *error);
bool memory_allows_device(const struct memory *memory, size_t size);

/* Raises the reservation to at least `wanted`, if that needs no waiting. */
bool memory_try(struct memory *memory, struct reservation *reservation, struct amount wanted);
/* The same for a reservation that holds nothing, waiting for other jobs if it must. */
bool memory_await(struct memory *memory, struct reservation *reservation, struct amount wanted,
                  const struct deadline *deadline, struct error *error);
/* Allocates the reservation's block, in place of any that it had. */
bool memory_take_block(struct memory *memory, struct reservation *reservation, size_t size,
                       struct error *error);
/* Gives back the block and the card's memory, and counts `host_size` bytes from now on. */
void memory_keep_only(struct memory *memory, struct reservation *reservation, size_t host_size);

/* Returns to the system what malloc() and the idle helpers keep for reuse. */
void memory_trim(void);

/* Whether jobs have lately had to wait for the host's memory. */
bool memory_is_short_for_jobs(const struct memory *memory);
/* Whether an upload or a batch has lately been refused for want of it. */
bool memory_is_short_for_uploads(const struct memory *memory);
void memory_report(struct memory *memory, struct engine_stats *stats);
