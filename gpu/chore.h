/* The kernel that does a stream's small jobs: it notes the time, and then copies or clears. */
#pragma once

#include "gpu/intrinsics.h"

struct gpu_stream;

enum {
    CHORE_SHARE = sizeof(struct sixteen_bytes)
};

struct chore {
    uint64_t *time; /* Or NULL. */
    uint8_t *to;
    const uint8_t *from; /* As far past a multiple of CHORE_SHARE as `to` is. NULL clears. */
    size_t size;
};

PORTABLE size_t chore_shares(const struct chore *chore)
{
    return ((uintptr_t)chore->to % CHORE_SHARE + chore->size + CHORE_SHARE - 1) / CHORE_SHARE;
}

PORTABLE void do_chore_share(const struct chore *chore, size_t share)
{
    const size_t lead = (uintptr_t)chore->to % CHORE_SHARE;
    const size_t start = share > 0 ? share * CHORE_SHARE - lead : 0;
    const size_t end = min_size((share + 1) * CHORE_SHARE - lead, chore->size);
    if (end == start + CHORE_SHARE) {
        struct sixteen_bytes bytes = {{0}};
        if (chore->from)
            bytes = *(const struct sixteen_bytes *)(chore->from + start);
        *(struct sixteen_bytes *)(chore->to + start) = bytes;
        return;
    }
    for (size_t i = start; i < end; i++)
        chore->to[i] = chore->from ? chore->from[i] : 0;
}

#ifdef __cplusplus
extern "C" {
#endif

void launch_chore(const struct chore *chore, struct gpu_stream *stream);
/* A kernel that does nothing. Its arguments are the largest, so any other fits its place. */
void launch_idler(struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
