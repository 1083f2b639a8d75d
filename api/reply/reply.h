/* An HTTP reply, ready to send. Any thread may build one. */
#pragma once

#include <cJSON.h>
#include <glib.h>

#include "image/buffer.h"

/* How an error appears to a client. */
struct problem {
    unsigned status;
    const char *code;
};

extern const struct problem problems[ERROR_CODE_COUNT];

/* Adds the members of application/problem+json to an object, which borrows the texts. */
void problem_describe(cJSON *json, const struct error *error, const char *request_id);

/* All zero is no reply. */
struct reply {
    enum error_code code;
    unsigned status;
    struct MHD_Response *response; /* NULL if memory ran out. */
    struct bytes body;
    struct buffer storage; /* Holds the body, if the reply owns it. */
};

/* A 200 reply that borrows its body. */
struct reply reply_bytes(const char *media_type, struct bytes body);
/* A 200 reply that takes ownership of its body. */
struct reply reply_buffer(const char *media_type, struct buffer body);
struct reply reply_text(const char *media_type, GString *body);

struct reply reply_no_content(void);
struct reply reply_not_modified(void);
struct reply reply_problem(const struct error *error, const char *request_id);
/* Gives a reply the status of an error, and the headers that go with it. */
void reply_set_error(struct reply *reply, enum error_code code);

void reply_add_header(struct reply *reply, const char *name, const char *value);
/* The reply as HTTP/1.1, for when libmicrohttpd cannot send it. It closes the connection. */
GString *reply_serialize(const struct reply *reply);
void reply_free(struct reply *reply);
