/*
 * The requests to send, and the reply that each must get.
 *
 * A script has one line an exchange, with tabs between its fields:
 *
 *     WEIGHT  REQUEST-FILE  STATUS  equals|contains  EXPECTED-FILE...
 *
 * The request file holds the whole HTTP message. `contains` is for bodies that also carry timings
 * or an id: the expected files must stand in the body, in order.
 */
#pragma once

#include "image/buffer.h"
#include "image/pool.h"

struct exchange {
    int line; /* From 0. */
    int request_file;
    struct bytes request; /* That file, mapped. */
    int status;
    bool whole; /* The body is the one expected part and nothing else. */
    struct bytes *parts;
    int part_count;
};

struct script {
    struct exchange *turns; /* Each exchange as often as its weight, shuffled. */
    size_t turn_count;
};

/* Ends the program on a fault. The request files stay open. */
struct script script_read(const char *path, struct pool *pool);

bool exchange_accepts(const struct exchange *exchange, int status, struct bytes body);
