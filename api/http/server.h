/* The HTTP server: one thread accepts connections, and deals them out to the I/O threads. */
#pragma once

#include "engine/engine.h"

enum {
    MAX_LISTENERS = 16
};

struct listener {
    int socket;
    bool metrics_only; /* Serves /metrics alone, with no token and no TLS. */
};

/* One request's line in the log. Only `id` comes from the client, and it is printable ASCII. */
struct request_record {
    const char *id;
    const char *client;
    const char *route;   /* NULL if none matched. */
    bool routine;        /* A health probe or a scrape of the metrics. */
    unsigned status;     /* 499 if the client left first. */
    const char *code;    /* "ok", or the error's. */
    const char *device;  /* NULL if no image work ran. */
    const char *failure; /* The detail of an error that is not the client's, or NULL. */
    uint64_t bytes_in, bytes_out;
    double ms;
};

/* The server borrows what these point to. */
struct server_settings {
    int io_threads; /* 0 chooses by the number of cores. */
    int max_connections;
    uint64_t max_body_bytes;
    double upload_timeout, request_timeout; /* Seconds. */
    const char *cors_origins;               /* Separated by commas, or NULL. */
    struct site *site;                      /* NULL if no source is set. */
    struct format_list auto_formats;
    struct secrets *tokens;                                  /* NULL lets everyone in. */
    char *tls_cert, *tls_key;                                /* PEM text, or NULL. */
    void (*on_request)(const struct request_record *record); /* Runs on an I/O thread. */
};

/* The steps of stopping, in order. */
enum phase {
    PHASE_SERVING,
    PHASE_UNREADY,  /* /readyz fails, and each reply closes its connection. */
    PHASE_DRAINING, /* The listeners are closed, and so are idle connections. */
    PHASE_ABORTING, /* What is still in flight gets 503. */
};

/* The most descriptors that a server opens beside those of `max_connections`. */
int server_own_descriptors(const struct server_settings *settings, const struct listener *listeners,
                           int listener_count);

/* Takes over the listeners' sockets. */
struct server *server_start(const struct server_settings *settings, struct engine *engine,
                            const struct listener *listeners, int listener_count,
                            struct error *error);
void server_enter(struct server *server, enum phase phase);
int server_connections(const struct server *server);
/*
 * The server must be draining and have no connections. Call site_stop() and engine_stop() first,
 * because their threads may still be inside inbox_post() for a job that is already answered.
 */
void server_free(struct server *server);
