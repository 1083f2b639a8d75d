#include "engine/memory.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "codec/sandbox/pool.h"
#include "image/clock.h"
#include "image/lock.h"
#include "image/pages.h"

enum {
    MIB = 1 << 20,
    MAX_PINNED = 512 * MIB, /* Enough for 200 photos in flight; more only slows the start. */
    PINNED_SHARES = 8,      /* No one request gets more than one. */
    SMALL_SHARES = 64,      /* A small job needs at most one, of each budget. */
    SPARED_SHARES = 2,      /* Of those, how many are kept for small jobs. */
    MAX_KEPT_BY_WORKER = 64 * MIB,
    DEADLINE_CHECK_MS = 50,
    /* How long a budget counts as short after it had too little. A job that waits renews this. */
    JOBS_SHORTAGE_MS = 500,
    /* A refused upload does not, so this outlasts the second that an unread reply is given. */
    UPLOADS_SHORTAGE_MS = 2000
};

void memory_init(struct memory *memory, size_t host_budget)
{
    *memory = (struct memory){
        .lock = BRIEF_LOCK,
        .host.budget = host_budget,
        .uploads_budget = host_budget / 4,
        .jobs_budget = host_budget - host_budget / 4,
    };
    pthread_cond_init(&memory->released, NULL);
    /* Where malloc() is replaced, as under ASan, the first trim sets up glibc's own heap, and
     * takes no lock for that. So it must come before there are workers. */
    malloc_trim(0);
}

void memory_destroy(struct memory *memory)
{
    pthread_cond_destroy(&memory->released);
    pthread_mutex_destroy(&memory->lock);
}

/*
 * By default each large buffer is mapped, faulted in and unmapped again, which can cost more than
 * the work on it. So malloc() may keep some. That comes off the budget, because malloc_trim() does
 * not return what lies at the end of a thread's heap.
 */
void memory_add_workers(struct memory *memory, int count)
{
    const size_t kept = min_size(memory->host.budget / 16 / (size_t)count, MAX_KEPT_BY_WORKER);
    mallopt(M_TRIM_THRESHOLD, (int)max_size(kept, MIB));
    mallopt(M_MMAP_THRESHOLD, (int)max_size(kept, MIB) / 2);
    memory->jobs_budget -= kept * (size_t)count;
    memory->workers_share = memory->jobs_budget / (size_t)count;
    memory->most_kept = (size_t)count * (MAX_KEPT_BY_WORKER + MAX_KEPT_BY_HELPER);
}

/* We map it ourselves: memory from CUDA would vanish with a lost context, uploads and all. */
static bool add_pinned(struct memory *memory, size_t size, struct error *error)
{
    void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return error_no_memory(error);
    prefer_huge_pages(base, size);
    if (!gpu_pin(base, size, error)) {
        munmap(base, size);
        return false;
    }
    memory->pinned_size = size;
    memory->jobs_budget -= size;
    return arena_init(&memory->pinned, base, size, error);
}

bool memory_add_gpu(struct memory *memory, const struct gpu *gpu, struct error *error)
{
    memory->device.budget = gpu->memory_size / ARENA_GRAIN * ARENA_GRAIN;
    return arena_init(&memory->device_arena, gpu->memory, gpu->memory_size, error) &&
           add_pinned(memory, min_size(memory->host.budget / 8, MAX_PINNED), error);
}

void memory_remove_gpu(struct memory *memory)
{
    if (memory->pinned.base) {
        gpu_unpin(memory->pinned.base);
        munmap(memory->pinned.base, memory->pinned_size);
    }
    arena_destroy(&memory->pinned);
    arena_destroy(&memory->device_arena);
    memory->jobs_budget += memory->pinned_size;
    memory->pinned_size = 0;
    memory->device = (struct memory_use){0};
}

static void count(struct memory_use *use, size_t size)
{
    use->used += size;
    use->peak = max_size(use->peak, use->used);
}

void *memory_take_pinned(struct memory *memory, size_t size)
{
    if (size == 0 || size > memory->pinned_size / PINNED_SHARES)
        return NULL;
    pthread_mutex_lock(&memory->lock);
    void *part = arena_take(&memory->pinned, size);
    if (part)
        count(&memory->host, size);
    pthread_mutex_unlock(&memory->lock);
    return part;
}

void memory_give_pinned(struct memory *memory, void *part, size_t size)
{
    pthread_mutex_lock(&memory->lock);
    arena_give(&memory->pinned, part, size);
    memory->host.used -= size;
    pthread_mutex_unlock(&memory->lock);
}

static bool charge_uploads(struct memory *memory, size_t size, size_t limit)
{
    pthread_mutex_lock(&memory->lock);
    const bool fits = memory->uploads_used + size <= limit;
    if (fits) {
        memory->uploads_used += size;
        count(&memory->host, size);
    } else {
        memory->uploads_short_until = clock_ms() + UPLOADS_SHORTAGE_MS;
    }
    pthread_mutex_unlock(&memory->lock);
    return fits;
}

bool memory_charge_upload(struct memory *memory, size_t size, struct error *error)
{
    return charge_uploads(memory, size, memory->uploads_budget) ||
           error_set(error, ERROR_OVERLOADED,
                     "uploads fill their share of host_memory; try again shortly");
}

bool memory_charge_results(struct memory *memory, size_t size, size_t held, struct error *error)
{
    const size_t limit = memory->uploads_budget / 8 * 7;
    if (held + size > limit)
        return error_set(error, ERROR_TOO_LARGE,
                         "the batch and its results need more than the %zu MiB that host_memory "
                         "leaves for them; send fewer images at once",
                         limit / MIB);
    return charge_uploads(memory, size, limit) ||
           error_set(error, ERROR_OVERLOADED,
                     "uploads and batches fill their share of host_memory; try again shortly");
}

void memory_refund_upload(struct memory *memory, size_t size)
{
    pthread_mutex_lock(&memory->lock);
    memory->uploads_used -= size;
    memory->host.used -= size;
    pthread_mutex_unlock(&memory->lock);
}

/* What the jobs that are not small may have of a budget, together. */
static size_t large_jobs_limit(size_t budget)
{
    return budget - budget / SMALL_SHARES * SPARED_SHARES;
}

bool memory_allows_host(const struct memory *memory, size_t size, struct error *error)
{
    const size_t limit = large_jobs_limit(memory->jobs_budget);
    return size <= limit ||
           error_set(error, ERROR_TOO_LARGE,
                     "this request needs %zu MiB of memory, and host_memory leaves %zu MiB for one",
                     size / MIB + 1, limit / MIB);
}

bool memory_allows_device(const struct memory *memory, size_t size)
{
    return size <= large_jobs_limit(memory->device.budget);
}

static bool is_small(const struct memory *memory, struct amount amount)
{
    return amount.device <= memory->device.budget / SMALL_SHARES &&
           amount.host <= memory->jobs_budget / SMALL_SHARES;
}

static void set_host(struct memory *memory, struct reservation *reservation, size_t size)
{
    memory->jobs_used += size - reservation->held.host;
    memory->host.used -= reservation->held.host;
    count(&memory->host, size);
    reservation->held.host = size;
}

static void give_device(struct memory *memory, struct reservation *reservation)
{
    if (reservation->device)
        arena_give(&memory->device_arena, reservation->device, reservation->held.device);
    memory->device.used -= reservation->held.device;
    reservation->device = NULL;
    reservation->held.device = 0;
}

static bool raise_device(struct memory *memory, struct reservation *reservation, size_t size,
                         size_t limit)
{
    if (size <= reservation->held.device)
        return true;
    give_device(memory, reservation);
    if (memory->device.used + size <= limit)
        reservation->device = arena_take(&memory->device_arena, size);
    if (!reservation->device)
        return false;
    reservation->held.device = size;
    count(&memory->device, size);
    return true;
}

/* Only small jobs pass one that waits. Otherwise a steady load could keep it out for ever. */
static bool raise_in_turn(struct memory *memory, struct reservation *reservation,
                          struct amount wanted)
{
    const bool small = is_small(memory, wanted);
    if (!small && memory->first_in_line && memory->first_in_line != reservation)
        return false;
    const size_t host = max_size(wanted.host, reservation->held.host);
    if (host > reservation->held.host &&
        memory->jobs_used - reservation->held.host + host >
            (small ? memory->jobs_budget : large_jobs_limit(memory->jobs_budget))) {
        memory->jobs_short_until = clock_ms() + JOBS_SHORTAGE_MS;
        return false;
    }
    if (!raise_device(memory, reservation, wanted.device,
                      small ? memory->device.budget : large_jobs_limit(memory->device.budget)))
        return false;
    set_host(memory, reservation, host);
    return true;
}

/* Freed memory is kept for reuse only while the budget has room for it. */
static void unlock_and_trim(struct memory *memory, const struct reservation *reservation)
{
    const bool crowded = !is_small(memory, (struct amount){.host = reservation->held.host}) &&
                         memory->jobs_used + memory->most_kept > memory->jobs_budget;
    pthread_mutex_unlock(&memory->lock);
    if (crowded)
        memory_trim();
}

static bool holds(const struct reservation *reservation, struct amount wanted)
{
    return wanted.host <= reservation->held.host && wanted.device <= reservation->held.device;
}

bool memory_try(struct memory *memory, struct reservation *reservation, struct amount wanted)
{
    if (holds(reservation, wanted))
        return true;
    pthread_mutex_lock(&memory->lock);
    const bool raised = raise_in_turn(memory, reservation, wanted);
    unlock_and_trim(memory, reservation);
    return raised;
}

bool memory_await(struct memory *memory, struct reservation *reservation, struct amount wanted,
                  const struct deadline *deadline, struct error *error)
{
    if (holds(reservation, wanted))
        return true;
    pthread_mutex_lock(&memory->lock);
    bool raised;
    while (!(raised = raise_in_turn(memory, reservation, wanted)) &&
           deadline_allows(deadline, error)) {
        if (!memory->first_in_line)
            memory->first_in_line = reservation;
        const double at = clock_ms() + DEADLINE_CHECK_MS;
        const struct timespec until = {(time_t)(at / 1e3), (long)(fmod(at, 1e3) * 1e6)};
        pthread_cond_clockwait(&memory->released, &memory->lock, CLOCK_MONOTONIC, &until);
    }
    if (memory->first_in_line == reservation) {
        memory->first_in_line = NULL;
        pthread_cond_broadcast(&memory->released);
    }
    unlock_and_trim(memory, reservation);
    return raised || error_prefix(error, "while other requests held the memory, ");
}

/* A pinned block is counted twice, which errs on the safe side. */
static void give_block(struct memory *memory, struct reservation *reservation)
{
    if (reservation->pinned) {
        pthread_mutex_lock(&memory->lock);
        arena_give(&memory->pinned, reservation->block, reservation->block_size);
        pthread_mutex_unlock(&memory->lock);
    } else {
        free(reservation->block);
    }
    reservation->block = NULL;
    reservation->pinned = false;
}

bool memory_take_block(struct memory *memory, struct reservation *reservation, size_t size,
                       struct error *error)
{
    give_block(memory, reservation);
    reservation->block_size = size;
    if (size == 0)
        return true;
    if (reservation->device) {
        pthread_mutex_lock(&memory->lock);
        reservation->block = arena_take(&memory->pinned, size);
        pthread_mutex_unlock(&memory->lock);
        reservation->pinned = reservation->block != NULL;
    }
    if (reservation->pinned)
        return true;
    reservation->block = malloc(size);
    if (!reservation->block)
        return error_no_memory(error);
    prefer_huge_pages(reservation->block, size);
    return true;
}

void memory_keep_only(struct memory *memory, struct reservation *reservation, size_t host_size)
{
    give_block(memory, reservation);
    if (host_size == reservation->held.host && !reservation->device)
        return;
    pthread_mutex_lock(&memory->lock);
    give_device(memory, reservation);
    set_host(memory, reservation, host_size);
    pthread_mutex_unlock(&memory->lock);
    pthread_cond_broadcast(&memory->released);
}

void memory_trim(void)
{
    helpers_trim();
    malloc_trim(0);
}

bool memory_is_short_for_jobs(const struct memory *memory)
{
    return clock_ms() < memory->jobs_short_until;
}

bool memory_is_short_for_uploads(const struct memory *memory)
{
    return clock_ms() < memory->uploads_short_until;
}

void memory_report(struct memory *memory, struct engine_stats *stats)
{
    pthread_mutex_lock(&memory->lock);
    stats->host_memory = memory->host;
    stats->gpu_memory = memory->device;
    pthread_mutex_unlock(&memory->lock);
}
