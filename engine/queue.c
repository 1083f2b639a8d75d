#include "engine/queue.h"

#include <errno.h>
#include <limits.h>
#include <semaphore.h>
#include <unistd.h>

#include "image/lock.h"

struct sleeper {
    sem_t woken;
    struct sleeper *earlier;
};

void queue_init(struct queue *queue, int capacity)
{
    *queue = (struct queue){.lock = BRIEF_LOCK, .capacity = capacity};
}

void queue_destroy(struct queue *queue)
{
    pthread_mutex_destroy(&queue->lock);
}

void queue_set_workers(struct queue *queue, int count)
{
    queue->heavy_places = max_int(count - divide_up(count, 4), 1);
    /* One worker is always left for jobs that are neither heavy nor overrunning. */
    queue->overrun_places = count - queue->heavy_places - 1;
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

/* Gives up the lock until it is woken. */
static void sleep_in_turn(struct queue *queue)
{
    struct sleeper self = {.earlier = queue->sleepers};
    sem_init(&self.woken, 0, 0);
    queue->sleepers = &self;
    pthread_mutex_unlock(&queue->lock);
    TEMP_FAILURE_RETRY(sem_wait(&self.woken));
    sem_destroy(&self.woken);
    pthread_mutex_lock(&queue->lock);
}

static struct sleeper *take_sleeper(struct queue *queue)
{
    struct sleeper *sleeper = queue->sleepers;
    if (sleeper)
        queue->sleepers = sleeper->earlier;
    return sleeper;
}

static bool push(struct queue *queue, struct job *job, int capacity)
{
    pthread_mutex_lock(&queue->lock);
    const bool fits = queue->waiting < capacity;
    if (fits)
        append(queue, &queue->fresh, job);
    struct sleeper *sleeper = fits ? take_sleeper(queue) : NULL;
    pthread_mutex_unlock(&queue->lock);
    if (sleeper)
        sem_post(&sleeper->woken);
    return fits;
}

bool queue_push(struct queue *queue, struct job *job)
{
    return push(queue, job, queue->capacity);
}

void queue_push_again(struct queue *queue, struct job *job)
{
    push(queue, job, INT_MAX);
}

struct job *queue_pop(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct job *job;
    while (!(job = take_next(queue)) && !queue->closed)
        sleep_in_turn(queue);
    pthread_mutex_unlock(&queue->lock);
    return job;
}

void queue_close(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    for (struct sleeper *sleeper; (sleeper = take_sleeper(queue));)
        sem_post(&sleeper->woken);
    pthread_mutex_unlock(&queue->lock);
}

int queue_length(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    const int waiting = queue->waiting;
    pthread_mutex_unlock(&queue->lock);
    return waiting;
}

static void end_overrun(struct queue *queue, struct job *job)
{
    queue->overrun_places += job->turn.overruns;
    job->turn.overruns = false;
}

static bool take_heavy_place(struct queue *queue, struct job *job)
{
    if (!job->turn.heavy && queue->heavy_places > 0 && !queue->heavy.first) {
        queue->heavy_places--;
        job->turn.heavy = true;
        end_overrun(queue, job);
    }
    return job->turn.heavy;
}

bool queue_try_heavy(struct queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->lock);
    const bool admitted = take_heavy_place(queue, job);
    pthread_mutex_unlock(&queue->lock);
    return admitted;
}

bool queue_admit_heavy(struct queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->lock);
    const bool admitted = take_heavy_place(queue, job);
    end_overrun(queue, job);
    job->turn = (struct turn_state){.heavy = true};
    if (!admitted)
        append(queue, &queue->heavy, job);
    pthread_mutex_unlock(&queue->lock);
    return admitted;
}

bool queue_allows_overrun(struct queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->lock);
    if (!job->turn.yielded && !take_heavy_place(queue, job)) {
        queue->overrun_places -= !job->turn.overruns;
        job->turn.overruns = true;
        job->turn.yielded = queue->overrun_places < 0 && queue->fresh.first;
        if (job->turn.yielded)
            end_overrun(queue, job);
    }
    pthread_mutex_unlock(&queue->lock);
    return !job->turn.yielded;
}

/* Wakes nobody: the worker that calls this comes back for a job itself. */
void queue_leave(struct queue *queue, struct job *job)
{
    if (!job->turn.heavy && !job->turn.overruns)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->heavy_places += job->turn.heavy;
    end_overrun(queue, job);
    pthread_mutex_unlock(&queue->lock);
}
