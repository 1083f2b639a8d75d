#include "image/pool.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "image/pages.h"

struct pool_block {
    struct pool_block *older;
    alignas(16) unsigned char data[];
};

struct pool_cleanup {
    struct pool_cleanup *older;
    void (*end)(void *data);
    alignas(16) unsigned char data[];
};

void *pool_alloc_raw(struct pool *pool, size_t size, struct error *error)
{
    const bool allowed = pool->limit == 0 || size <= pool->limit - pool->size;
    if (!allowed)
        pool->wanted = pool->size + size;
    struct pool_block *block = allowed && size <= PTRDIFF_MAX ? malloc(sizeof *block + size) : NULL;
    if (!block) {
        error_no_memory(error);
        return NULL;
    }
    prefer_huge_pages(block->data, size);
    block->older = pool->newest;
    pool->newest = block;
    pool->size += size;
    return block->data;
}

void *pool_alloc(struct pool *pool, size_t size, struct error *error)
{
    void *data = pool_alloc_raw(pool, size, error);
    return data ? memset(data, 0, size) : NULL;
}

void *pool_copy(struct pool *pool, const void *data, size_t size, struct error *error)
{
    char *copy = pool_alloc_raw(pool, size + 1, error);
    if (!copy)
        return NULL;
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

void *pool_alloc_with_cleanup(struct pool *pool, size_t size, void (*end)(void *data),
                              struct error *error)
{
    struct pool_cleanup *cleanup = pool_alloc(pool, sizeof *cleanup + size, error);
    if (!cleanup)
        return NULL;
    cleanup->older = pool->cleanups;
    cleanup->end = end;
    pool->cleanups = cleanup;
    return cleanup->data;
}

void pool_free(struct pool *pool)
{
    for (struct pool_cleanup *cleanup = pool->cleanups; cleanup; cleanup = cleanup->older)
        cleanup->end(cleanup->data);
    while (pool->newest) {
        struct pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
    *pool = (struct pool){0};
}
