/*
 * Jobs that wait for a worker, first come first served.
 *
 * Only some of the workers may run heavy jobs at once, so that those never starve small ones.
 * A job is known to be heavy only after a worker has read its header.
 */
#pragma once

#include <pthread.h>

#include "engine/job.h"

struct job_list {
    struct job *first, *last;
};

struct queue {
    pthread_mutex_t lock;
    struct sleeper *sleepers; /* The idle workers, latest first: its caches are the warmest. */
    struct job_list fresh, heavy;
    int waiting, capacity;
    int heavy_places; /* How many more heavy jobs may start. */
    bool closed;
};

void queue_init(struct queue *queue, int capacity);
void queue_destroy(struct queue *queue);

/* False if the queue is full. */
bool queue_push(struct queue *queue, struct job *job);
/* Waits for a job. NULL once the queue is closed and nothing is left to start. */
struct job *queue_pop(struct queue *queue);
void queue_close(struct queue *queue);
int queue_length(struct queue *queue);

/* Gives the job a heavy place. If none is free, it takes the job back and returns false. */
bool queue_admit_heavy(struct queue *queue, struct job *job);
void queue_leave_heavy(struct queue *queue);
