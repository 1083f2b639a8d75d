/* A benchmark has nothing to recover from, so these end the program when they fail. */
#pragma once

#include <err.h>
#include <glib.h>
#include <stdlib.h>

#include "image/buffer.h"
#include "image/pool.h"

static inline void must(bool succeeded, const struct error *error)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "%s", error->detail);
}

static inline void *must_allocate(struct pool *pool, size_t size)
{
    struct error error;
    void *memory = pool_alloc(pool, size, &error);
    must(memory != NULL, &error);
    return memory;
}

/* The bytes end with a NUL that their size does not count. */
static inline struct bytes must_read(const char *path, struct pool *pool)
{
    g_autofree char *data = NULL;
    GError *failure = NULL;
    size_t size;
    if (!g_file_get_contents(path, &data, &size, &failure))
        errx(EXIT_FAILURE, "%s", failure->message);
    return (struct bytes){memcpy(must_allocate(pool, size + 1), data, size), size};
}
