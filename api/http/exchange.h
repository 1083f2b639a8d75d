/* One HTTP request and its reply. It knows nothing of sockets or of libmicrohttpd's callbacks. */
#pragma once

#include "api/reply/reply.h"
#include "api/routes.h"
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
    uint64_t content_length; /* 0 if it is not declared. */
    bool metrics_only;       /* It came to the listener that serves /metrics alone. */
};

/* While the job is with the engine, only exchange_refusal() may be called. */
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
    struct upload upload;
    uint64_t received;
    struct reply reply; /* Once it has a status, the request is answered. */
    char target[];      /* The path and the query. */
};

/* Starts from the request line. NULL if memory ran out. */
struct exchange *exchange_new(struct service *service, const char *target, void *owner);

/* The three steps of reading a request. Each may set the reply; later ones then do nothing. */
void exchange_open(struct exchange *exchange, const struct request_head *head);
void exchange_receive(struct exchange *exchange, const void *data, size_t size);
/* Returns whether the engine took the job. The reply is then ready when it calls `done`. */
bool exchange_submit(struct exchange *exchange, void (*done)(struct job *job));

/* An error reply in the format that this request's route uses. */
struct reply exchange_refusal(const struct exchange *exchange, const struct error *error);

/* Counts and logs the request. `sent` is the reply that reached the client, or NULL. */
void exchange_record(const struct exchange *exchange, const struct reply *sent, const char *client);
void exchange_free(struct exchange *exchange);
