#include "engine/arena.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct gap {
    size_t start, end;
};

bool arena_init(struct arena *arena, void *base, size_t size, struct error *error)
{
    /* Gaps alternate with parts, and arena_give() adds one before it merges. */
    const size_t grains = size / ARENA_GRAIN;
    *arena = (struct arena){.base = base, .gaps = calloc(grains / 2 + 2, sizeof(struct gap))};
    if (!arena->gaps)
        return error_no_memory(error);
    arena->gaps[arena->gap_count++] = (struct gap){0, grains * ARENA_GRAIN};
    return true;
}

void arena_destroy(struct arena *arena)
{
    free(arena->gaps);
    *arena = (struct arena){0};
}

static void remove_gap(struct arena *arena, size_t index)
{
    struct gap *gap = &arena->gaps[index];
    memmove(gap, gap + 1, (--arena->gap_count - index) * sizeof *gap);
}

static void merge_with_next(struct arena *arena, size_t index)
{
    struct gap *gap = &arena->gaps[index];
    if (index + 1 < arena->gap_count && gap[0].end == gap[1].start) {
        gap[0].end = gap[1].end;
        remove_gap(arena, index + 1);
    }
}

void *arena_take(struct arena *arena, size_t size)
{
    assert(size > 0);
    size = align_up(size, ARENA_GRAIN);
    for (size_t i = 0; i < arena->gap_count; i++) {
        struct gap *gap = &arena->gaps[i];
        if (gap->end - gap->start < size)
            continue;
        void *part = arena->base + gap->start;
        gap->start += size;
        if (gap->start == gap->end)
            remove_gap(arena, i);
        return part;
    }
    return NULL;
}

void arena_give(struct arena *arena, void *part, size_t size)
{
    const size_t start = (size_t)((uint8_t *)part - arena->base);
    size_t index = 0;
    while (index < arena->gap_count && arena->gaps[index].start < start)
        index++;

    struct gap *gap = &arena->gaps[index];
    memmove(gap + 1, gap, (arena->gap_count++ - index) * sizeof *gap);
    *gap = (struct gap){start, start + align_up(size, ARENA_GRAIN)};
    merge_with_next(arena, index);
    if (index > 0)
        merge_with_next(arena, index - 1);
}
