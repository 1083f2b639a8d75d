/* The memory that one job holds. memory.h gives it and takes it back. */
#pragma once

#include "image/portable.h"

struct amount {
    size_t host;   /* All that the job may allocate, in the daemon and in a helper. */
    size_t device; /* One piece. */
};

/* All zero holds nothing. */
struct reservation {
    struct amount held;
    uint8_t *device;
    uint8_t *block; /* The part of the host's amount that the job has as one piece, or NULL. */
    size_t block_size;
    bool pinned;
};
