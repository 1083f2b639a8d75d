/* Allocations that end together. A request owns one pool, so no error path frees anything. */
#pragma once

#include <stddef.h>

#include "image/error.h"

/* All zero is an empty pool. One thread uses it at a time. */
struct pool {
    struct pool_block *newest;
    struct pool_cleanup *cleanups;
    size_t size;   /* Of all its allocations. */
    size_t limit;  /* Unless it is 0, an allocation that would take `size` beyond it fails. */
    size_t wanted; /* The size that such an allocation would have led to, or 0. */
};

/* Zeroed memory, aligned to 16 bytes. */
void *pool_alloc(struct pool *pool, size_t size, struct error *error);
/* The same without zeroing, for pixels. The caller writes every byte that can reach a client. */
void *pool_alloc_raw(struct pool *pool, size_t size, struct error *error);
/* A copy of `data` with a NUL byte after it. */
void *pool_copy(struct pool *pool, const void *data, size_t size, struct error *error);
/* Zeroed memory, which pool_free() first passes to `end`. */
void *pool_alloc_with_cleanup(struct pool *pool, size_t size, void (*end)(void *data),
                              struct error *error);
void pool_free(struct pool *pool);
