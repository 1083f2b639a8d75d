/* Runs the thread blocks of a kernel in turn, on the `job` that is in scope. */
#pragma once

#include <string.h>

#include "gpu/codec/block.h"

/* Nothing may depend on the order of thread blocks, or on what their memory held before. */
#define RUN(work, shared_type, blocks, threads)                                                    \
    EACH_THREAD (index, blocks) {                                                                  \
        shared_type shared;                                                                        \
        work(memset(&shared, 0xA5, sizeof shared), job, index);                                    \
    }
