/* What all of a server's threads share. */
#pragma once

#include "api/metrics.h"
#include "api/server.h"

struct service {
    struct server_settings settings;
    struct engine *engine;
    double started_at;
    _Atomic enum phase phase;
    atomic_int connections;
    struct metrics metrics;
};
