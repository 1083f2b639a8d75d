/* One HTTP request and its reply. It knows nothing of sockets or of libmicrohttpd's callbacks. */
#pragma once

#include "api/reply/reply.h"
#include "api/routes.h"
#include "api/url/request.h"
#include "engine/upload.h"

enum {
    MAX_REQUEST_ID = 128
};

/* A request's method and headers, borrowed until the exchange is freed. An absent one is NULL. */
struct request_head {
    const char *method;
    const char *accept;
    const char *authorization;
    const char *content_type;
    const char *host;
    const char *origin;
    const char *fetch_site; /* Sec-Fetch-Site. */
    const char *request_id;
    struct conditions conditions;
    uint64_t content_length; /* 0 if it is not declared. */
    bool metrics_only;       /* It came to the listener that serves /metrics alone. */
};

/* Between exchange_submit() and `done`, only the functions that take it as const may be called. */
struct exchange {
    struct job job;
    void *owner; /* The connection, so that the job's `done` can find it. */
    struct service *service;
    char id[MAX_REQUEST_ID + 1];
    double started_at;
    struct request_head head;
    const struct route *route;
    struct fields fields;
    struct request_reader reader;
    struct url_request *url; /* In the job's pool, for the route /image/; else NULL. */
    struct upload upload;    /* The request's body, or a URL's source. */
    uint64_t received;
    struct reply reply; /* Once it has a status, the request is answered. */
    char target[];      /* The path and the query. */
};

/* Starts from the request line. NULL if memory ran out. */
struct exchange *exchange_new(struct service *service, const char *target, void *owner);

/* The three steps of reading a request. Each may set the reply; later ones then do nothing. */
void exchange_open(struct exchange *exchange, const struct request_head *head);
void exchange_receive(struct exchange *exchange, const void *data, size_t size);
/* Returns whether the work has begun. The reply is then ready when another thread calls `done`. */
bool exchange_submit(struct exchange *exchange, void (*done)(struct job *job));

/* Fails once work that was submitted `waited_ms` ago should have ended by itself, and has not. */
bool exchange_check_progress(const struct exchange *exchange, double waited_ms,
                             struct error *error);

/* An error reply in the format that this request's route uses. */
struct reply exchange_refusal(const struct exchange *exchange, const struct error *error);

/* Counts and logs the request. `sent` is the reply that reached the client, or NULL. */
void exchange_record(const struct exchange *exchange, const struct reply *sent, const char *client);
void exchange_free(struct exchange *exchange);
