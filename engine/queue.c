#include "engine/queue.h"

void queue_init(struct queue *queue, int capacity)
{
    *queue = (struct queue){.capacity = capacity};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
}

void queue_destroy(struct queue *queue)
{
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
}

static void append(struct queue *queue, struct job_list *list, struct job *job)
{
    job->next = NULL;
    *(list->first ? &list->last->next : &list->first) = job;
    list->last = job;
    queue->waiting++;
}

static struct job *take_next(struct queue *queue)
{
    const bool heavy = queue->heavy.first && queue->heavy_places > 0;
    struct job_list *list = heavy ? &queue->heavy : &queue->fresh;
    struct job *job = list->first;
    if (job) {
        list->first = job->next;
        queue->waiting--;
        queue->heavy_places -= heavy;
    }
    return job;
}

bool queue_push(struct queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->lock);
    const bool fits = queue->waiting < queue->capacity;
    if (fits)
        append(queue, &queue->fresh, job);
    pthread_mutex_unlock(&queue->lock);
    if (fits)
        pthread_cond_signal(&queue->changed);
    return fits;
}

struct job *queue_pop(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct job *job;
    while (!(job = take_next(queue)) && !queue->closed)
        pthread_cond_wait(&queue->changed, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    return job;
}

void queue_close(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->changed);
}

int queue_length(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    const int waiting = queue->waiting;
    pthread_mutex_unlock(&queue->lock);
    return waiting;
}

bool queue_admit_heavy(struct queue *queue, struct job *job)
{
    job->heavy = true;
    pthread_mutex_lock(&queue->lock);
    const bool admitted = queue->heavy_places > 0 && !queue->heavy.first;
    if (admitted)
        queue->heavy_places--;
    else
        append(queue, &queue->heavy, job);
    pthread_mutex_unlock(&queue->lock);
    return admitted;
}

/* Wakes nobody: the worker that calls this comes back for a job itself. */
void queue_leave_heavy(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->heavy_places++;
    pthread_mutex_unlock(&queue->lock);
}
