/*
 * The memory that all requests share.
 *
 * Uploads and unsent replies have a budget apart from the pixels of running jobs. So a full queue
 * can never keep a worker from the memory that it needs to empty it.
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
    size_t traffic_used, traffic_budget;
    size_t pixels_used, pixels_budget;
    struct arena pinned;
    size_t pinned_size;
    struct arena device_arena;
    const struct reservation *first_in_line;
};

/* All that a job needs, taken at once, so that no job holds one part and waits for another. */
struct reservation {
    size_t host_size;
    size_t unseen_size; /* What libraries will allocate for themselves. */
    size_t device_size;

    uint8_t *host;
    uint8_t *device;
    bool pinned;
};

void memory_init(struct memory *memory, size_t host_budget);
void memory_destroy(struct memory *memory);

/* Adds the card's memory, and turns a part of the host's budget into pinned memory. */
bool memory_add_gpu(struct memory *memory, const struct gpu *gpu, struct error *error);
void memory_remove_gpu(struct memory *memory);

/* NULL when there is no room, or when `size` is more than a fair share. */
void *memory_take_pinned(struct memory *memory, size_t size);
void memory_give_pinned(struct memory *memory, void *part, size_t size);

/* Counts an upload's bytes, unless that would pass the budget. */
bool memory_charge_upload(struct memory *memory, size_t size, struct error *error);
/* Counts a reply's bytes, which exist already. While they last, fewer uploads get in. */
void memory_charge_reply(struct memory *memory, size_t size);
void memory_refund(struct memory *memory, size_t size);

/* Fills in the reservation's memory, waiting for other jobs until `deadline` if it must. */
bool memory_reserve(struct memory *memory, struct reservation *reservation, double deadline,
                    struct error *error);
void memory_release(struct memory *memory, const struct reservation *reservation);

void memory_report(struct memory *memory, struct engine_stats *stats);
