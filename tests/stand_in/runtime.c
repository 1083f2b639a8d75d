#include <cuda_runtime_api.h>
#include <glib.h>
#include <pthread.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>

#include "engine/arena.h"

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum {
    POISON = 0xA5,
    CARD_BYTES = 1 << 30
};

struct launch {
    stand_in_kernel *kernel;
    alignas(16) uint8_t parameters[];
};

struct stand_in_stream {
    GQueue launches;
};

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){"a stand-in"};
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t status)
{
    return "the stand-in has no errors";
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    *available = *total = CARD_BYTES;
    return cudaSuccess;
}

/* The card's memory is mapped only while a stream runs, so that a host that touches it crashes. */
static struct {
    pthread_mutex_t lock;
    void *base;
    size_t size;
    int users;
} card = {PTHREAD_MUTEX_INITIALIZER};

static void open_card(void)
{
    pthread_mutex_lock(&card.lock);
    if (card.users++ == 0)
        mprotect(card.base, card.size, PROT_READ | PROT_WRITE);
    pthread_mutex_unlock(&card.lock);
}

static void close_card(void)
{
    pthread_mutex_lock(&card.lock);
    if (--card.users == 0)
        mprotect(card.base, card.size, PROT_NONE);
    pthread_mutex_unlock(&card.lock);
}

/* The arena is the only allocation. */
cudaError_t cudaMalloc(void **memory, size_t size)
{
    g_assert_null(card.base);
    card.size = size;
    *memory = card.base = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    munmap(card.base, card.size);
    card.base = NULL;
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags)
{
    *memory = memset(g_malloc(size), POISON, size);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory)
{
    g_free(memory);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags)
{
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *memory)
{
    return cudaSuccess;
}

/* The linker puts these two in front of the arenas of the card's memory and of the pinned pool. */
void *real_take(struct arena *arena, size_t size) __asm__("__real_arena_take");
void *poisoned_take(struct arena *arena, size_t size) __asm__("__wrap_arena_take");
void real_give(struct arena *arena, void *part, size_t size) __asm__("__real_arena_give");
void poisoned_give(struct arena *arena, void *part, size_t size) __asm__("__wrap_arena_give");

static void *poison(void *part, size_t size)
{
    open_card();
    memset(part, POISON, size);
    close_card();
    return part;
}

void *poisoned_take(struct arena *arena, size_t size)
{
    void *part = real_take(arena, size);
    return part ? poison(part, size) : NULL;
}

void poisoned_give(struct arena *arena, void *part, size_t size)
{
    real_give(arena, poison(part, size), size);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    *stream = g_new0(struct stand_in_stream, 1);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    cudaStreamSynchronize(stream);
    g_free(stream);
    return cudaSuccess;
}

void stand_in_queue(cudaStream_t stream, stand_in_kernel *kernel, const void *parameters,
                    size_t size)
{
    struct launch *launch = g_malloc(sizeof *launch + size);
    launch->kernel = kernel;
    memcpy(launch->parameters, parameters, size);
    g_queue_push_tail(&stream->launches, launch);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    open_card();
    for (struct launch *launch; (launch = g_queue_pop_head(&stream->launches)); g_free(launch))
        launch->kernel(launch->parameters);
    close_card();
    return cudaSuccess;
}

struct copy {
    void *to;
    const void *from;
    size_t size;
};

static void run_copy(const void *parameters)
{
    const struct copy *copy = parameters;
    memcpy(copy->to, copy->from, copy->size);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    stand_in_queue(stream, run_copy, &(struct copy){to, from, size}, sizeof(struct copy));
    return cudaSuccess;
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
