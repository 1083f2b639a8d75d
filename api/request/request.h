/* Turns a request's fields into the work that the engine is asked for. */
#pragma once

#include <cJSON.h>

#include "api/request/fields.h"
#include "api/request/options.h"

struct request_reader {
    /* Set by the caller. */
    struct fields *fields;
    struct pool *pool;
    struct request *request;           /* Everything but its images is filled in. */
    const struct operation *operation; /* The one that the path names, or NULL. */
    struct format_list accepted;       /* What format=auto may choose. */
    struct binding route_options;      /* Those that only this route takes, or all zero. */

    /* Set by the functions below. */
    enum reply_form reply_form;
    bool reply_form_given; /* By the request, not by default. */
    bool names_outputs;    /* The spec has `outputs`. */
    bool negotiated;       /* A format depends on `accepted`. */
};

/* The fields are the parameters of `operation`, if there is one, and the options. */
bool request_read_operation(struct request_reader *reader, struct error *error);
/* The fields are the options for one output, which `chain` makes. */
bool request_read_chain(struct request_reader *reader, struct chain chain, struct error *error);
/* The fields are `ops` or `spec`, and the options. */
bool request_read_pipeline(struct request_reader *reader, struct error *error);
/* The same, with `ops` and `spec` taken out of the fields already. Either may be NULL. */
bool request_read_spec(struct request_reader *reader, const char *ops, const cJSON *spec,
                       struct error *error);

bool request_needs_overlay(const struct request *request);
/* Gives the request the overlay that came with it, if an operation uses one. */
void request_take_overlay(struct request *request, struct bytes overlay, struct warnings *warnings);
