/* What all of a server's threads share. */
#pragma once

#include "api/describe/metrics.h"
#include "api/http/server.h"

struct service {
    struct server_settings settings;
    struct engine *engine;
    double started_at;
    _Atomic enum phase phase;
    atomic_int connections;
    struct metrics metrics;
};
