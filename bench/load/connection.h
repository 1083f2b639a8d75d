/* One keep-alive HTTP connection, with one exchange at a time. */
#pragma once

#include "bench/load/channel.h"

enum progress {
    PROGRESS_WAITING,
    PROGRESS_REPLIED,
    PROGRESS_BROKEN,      /* It closed before the reply's end, or the reply is not HTTP. */
    PROGRESS_UNREACHABLE, /* Nothing listens there. */
};

struct connection {
    int epoll; /* Its events carry a pointer to the connection. */
    const struct endpoint *endpoint;
    struct channel channel;

    const struct exchange *exchange; /* NULL while idle. */
    double started_at;
    size_t sent;
    struct buffer reply;
    size_t head_size; /* 0 until the head has arrived. */
    size_t body_size;
    int status;
};

/* Connects if need be, and sends as much as the socket takes. */
enum progress connection_begin(struct connection *connection, const struct exchange *exchange);
/* Goes on after epoll has reported `events`. */
enum progress connection_advance(struct connection *connection, uint32_t events);
/* Makes it idle, and closes the socket unless the next exchange can use it. */
void connection_end(struct connection *connection, enum progress progress);

/* The rest of the reply's line that starts with `name`, such as "\nContent-Length:"; or empty. */
struct bytes connection_header(const struct connection *connection, const char *name);
struct bytes connection_body(const struct connection *connection);
