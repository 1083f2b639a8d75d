#include "engine/memory.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "image/lock.h"
#include "image/pages.h"

enum {
    MIB = 1 << 20,
    MAX_PINNED = 512 * MIB, /* Enough for 200 photos in flight; more only slows the start. */
    PINNED_SHARES = 8,      /* No one request gets more than one. */
    SMALL_SHARES = 64,      /* A small job needs at most one, of each budget. */
};

void memory_init(struct memory *memory, size_t host_budget)
{
    *memory = (struct memory){
        .lock = BRIEF_LOCK,
        .host.budget = host_budget,
        .traffic_budget = host_budget / 4,
        .pixels_budget = host_budget - host_budget / 4,
    };
    pthread_cond_init(&memory->released, NULL);
}

void memory_destroy(struct memory *memory)
{
    pthread_cond_destroy(&memory->released);
    pthread_mutex_destroy(&memory->lock);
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
    memory->pixels_budget -= size;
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
    memory->pixels_budget += memory->pinned_size;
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

static bool charge(struct memory *memory, size_t size, size_t limit)
{
    pthread_mutex_lock(&memory->lock);
    const bool fits = memory->traffic_used + size <= limit;
    if (fits) {
        memory->traffic_used += size;
        count(&memory->host, size);
    }
    pthread_mutex_unlock(&memory->lock);
    return fits;
}

bool memory_charge_upload(struct memory *memory, size_t size, struct error *error)
{
    return charge(memory, size, memory->traffic_budget) ||
           error_set(error, ERROR_OVERLOADED,
                     "uploads and replies fill their share of host_memory; try again shortly");
}

void memory_charge_reply(struct memory *memory, size_t size)
{
    charge(memory, size, SIZE_MAX);
}

void memory_refund(struct memory *memory, size_t size)
{
    pthread_mutex_lock(&memory->lock);
    memory->traffic_used -= size;
    memory->host.used -= size;
    pthread_mutex_unlock(&memory->lock);
}

static size_t pixel_bytes(const struct reservation *reservation)
{
    return reservation->host_size + reservation->unseen_size;
}

static bool try_reserve(struct memory *memory, struct reservation *reservation)
{
    if (memory->pixels_used + pixel_bytes(reservation) > memory->pixels_budget)
        return false;
    if (reservation->device_size > 0) {
        reservation->device = arena_take(&memory->device_arena, reservation->device_size);
        if (!reservation->device)
            return false;
        count(&memory->device, reservation->device_size);
    }
    memory->pixels_used += pixel_bytes(reservation);
    count(&memory->host, pixel_bytes(reservation));

    if (reservation->device && reservation->host_size > 0)
        reservation->host = arena_take(&memory->pinned, reservation->host_size);
    reservation->pinned = reservation->host != NULL;
    return true;
}

static bool is_small(const struct memory *memory, const struct reservation *reservation)
{
    return reservation->device_size <= memory->device.budget / SMALL_SHARES &&
           pixel_bytes(reservation) <= memory->pixels_budget / SMALL_SHARES;
}

/* Only small jobs pass one that waits. Else a steady load could keep it out for ever. */
static bool take_turn(struct memory *memory, struct reservation *reservation)
{
    if (!memory->first_in_line || memory->first_in_line == reservation) {
        const bool reserved = try_reserve(memory, reservation);
        if (!reserved)
            memory->first_in_line = reservation;
        return reserved;
    }
    return is_small(memory, reservation) && try_reserve(memory, reservation);
}

static bool await_reservation(struct memory *memory, struct reservation *reservation,
                              double deadline)
{
    const struct timespec until = {(time_t)(deadline / 1e3), (long)(fmod(deadline, 1e3) * 1e6)};
    pthread_mutex_lock(&memory->lock);
    bool reserved = take_turn(memory, reservation);
    while (!reserved &&
           pthread_cond_clockwait(&memory->released, &memory->lock, CLOCK_MONOTONIC, &until) == 0)
        reserved = take_turn(memory, reservation);
    if (memory->first_in_line == reservation) {
        memory->first_in_line = NULL;
        pthread_cond_broadcast(&memory->released);
    }
    pthread_mutex_unlock(&memory->lock);
    return reserved;
}

bool memory_reserve(struct memory *memory, struct reservation *reservation, double deadline,
                    struct error *error)
{
    if (pixel_bytes(reservation) > memory->pixels_budget)
        return error_set(error, ERROR_TOO_LARGE,
                         "this request needs %zu MiB of memory, and host_memory leaves %zu MiB for "
                         "pixels",
                         pixel_bytes(reservation) / MIB + 1, memory->pixels_budget / MIB);
    if (!await_reservation(memory, reservation, deadline))
        return error_set(error, ERROR_TIMEOUT,
                         "request_timeout passed while other requests held the memory");

    if (!reservation->host && reservation->host_size > 0) {
        reservation->host = malloc(reservation->host_size);
        if (!reservation->host) {
            memory_release(memory, reservation);
            return error_no_memory(error);
        }
        prefer_huge_pages(reservation->host, reservation->host_size);
    }
    return true;
}

void memory_release(struct memory *memory, const struct reservation *reservation)
{
    if (!reservation->pinned)
        free(reservation->host);

    pthread_mutex_lock(&memory->lock);
    if (reservation->pinned)
        arena_give(&memory->pinned, reservation->host, reservation->host_size);
    if (reservation->device)
        arena_give(&memory->device_arena, reservation->device, reservation->device_size);
    memory->device.used -= reservation->device_size;
    memory->pixels_used -= pixel_bytes(reservation);
    memory->host.used -= pixel_bytes(reservation);
    pthread_mutex_unlock(&memory->lock);
    pthread_cond_broadcast(&memory->released);
}

void memory_report(struct memory *memory, struct engine_stats *stats)
{
    pthread_mutex_lock(&memory->lock);
    stats->host_memory = memory->host;
    stats->gpu_memory = memory->device;
    pthread_mutex_unlock(&memory->lock);
}
