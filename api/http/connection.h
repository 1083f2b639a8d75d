/* A client's connection: carries its exchanges through libmicrohttpd, and keeps their deadlines. */
#pragma once

#include <microhttpd.h>

#include "api/http/inbox.h"
#include "api/service.h"

/* The connections of one I/O thread. Only that thread calls the functions below. */
struct connections {
    struct service *service;
    bool metrics_only;
    struct inbox inbox; /* Receives the connections whose job is done. */
    GQueue all;
    atomic_int count; /* Of `all`, for other threads to read. */
};

enum {
    SWEEP_INTERVAL_MS = 100
};

/* Starts a libmicrohttpd daemon that has no listening socket and no thread of its own. */
struct MHD_Daemon *connections_start_daemon(struct connections *connections);

/* Closes connections that are past a deadline or whose client left. libmicrohttpd sees neither. */
void connections_sweep(struct connections *connections);
