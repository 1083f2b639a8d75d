/*
 * Jobs that wait for a worker, first come first served.
 *
 * Only some of the workers may run heavy jobs at once, so that light ones always pass. A job turns
 * heavy when its estimate is long, when it needs much memory or must wait for some, or when it
 * overruns its estimate. All of that shows only once a worker has it, so it may have to go back and
 * wait for a place.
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
    int heavy_places;   /* How many more heavy jobs may start. */
    int overrun_places; /* How many more jobs may overrun while others wait. It can fall below 0. */
    bool closed;
};

void queue_init(struct queue *queue, int capacity);
void queue_destroy(struct queue *queue);
/* Before the first job. */
void queue_set_workers(struct queue *queue, int count);

/* False if the queue is full. */
bool queue_push(struct queue *queue, struct job *job);
/* For a batch, which was let in once and is never refused again. */
void queue_push_again(struct queue *queue, struct job *job);
/* Waits for a job. NULL once the queue is closed and nothing is left to start. */
struct job *queue_pop(struct queue *queue);
void queue_close(struct queue *queue);
int queue_length(struct queue *queue);

/*
 * The rest are for the worker that has the job. A heavy place is the right to run one heavy job.
 * This one gives the job a place, if one is free.
 */
bool queue_try_heavy(struct queue *queue, struct job *job);
/* The same, but if none is free, it takes the job back and returns false. */
bool queue_admit_heavy(struct queue *queue, struct job *job);
/* For a light job that runs long. False if it must stop, as others wait for its worker. */
bool queue_allows_overrun(struct queue *queue, struct job *job);
/* Gives up any place that the job has. */
void queue_leave(struct queue *queue, struct job *job);
