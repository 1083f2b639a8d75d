/* Counts requests, and prints the counts for Prometheus. Every function may run on any thread. */
#pragma once

#include <glib.h>

#include "engine/engine.h"

enum {
    HISTOGRAM_BOUNDS = 18
};

struct histogram {
    atomic_ullong buckets[HISTOGRAM_BOUNDS + 1]; /* Not cumulative. */
    atomic_ullong sum_ns;
};

/* Initialise it to all zero. */
struct metrics {
    atomic_ullong requests[ERROR_CODE_COUNT];
    atomic_ullong source_failures[ERROR_CODE_COUNT];
    atomic_ullong abandoned;
    atomic_ullong bytes_in, bytes_out;
    struct histogram stages[STAGE_COUNT];
};

void metrics_count_stages(struct metrics *metrics, const double ms[STAGE_COUNT]);
GString *metrics_print(const struct metrics *metrics, const struct engine_stats *stats,
                       int connections);
