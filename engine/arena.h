/* Hands out parts of one block of memory that was taken at the start. Not safe for threads. */
#pragma once

#include <stdint.h>

#include "image/error.h"
#include "image/portable.h"

enum {
    ARENA_GRAIN = 64 << 10 /* Every part starts at, and is rounded up to, a multiple of this. */
};

/* All zero is an arena with nothing to give. */
struct arena {
    uint8_t *base;
    struct gap *gaps; /* In order of address, none touching the next. */
    size_t gap_count;
};

bool arena_init(struct arena *arena, void *base, size_t size, struct error *error);
void arena_destroy(struct arena *arena);

/* The lowest part that fits, so that a steady load keeps to memory that is in cache; or NULL. */
void *arena_take(struct arena *arena, size_t size);
void arena_give(struct arena *arena, void *part, size_t size);
