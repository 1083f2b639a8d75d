/* The table of routes. It drives dispatch and the OpenAPI description. */
#pragma once

#include "api/request/request.h"
#include "api/service.h"

#define OPERATION_PREFIX "/v1/"

struct route {
    const char *path;
    const char *summary;    /* NULL for the files of the page, which come last. */
    const char *media_type; /* Of the reply; NULL if the request decides it. */
    const char *schema;     /* Its name in the OpenAPI description, or NULL. */
    bool open;              /* Needs no token. */
    bool routine;           /* A probe or a scrape: not counted, and logged only for debugging. */

    /* A GET route has a fixed file, or prints its answer at once. */
    const char *file;
    GString *(*print)(const struct service *service);
    bool (*check)(const struct service *service, struct error *error); /* Or NULL. */

    /* A POST route reads its fields into a job. */
    bool (*read)(struct request_reader *reader, struct error *error);
    const char *own_fields[3]; /* Beside the options. Ends with NULL. */
    enum job_kind kind;
    bool imaginary; /* Takes its token and gives its replies as imaginary does. */
};

/* Ends with one that has no path. Each operation's route is not among them. */
extern const struct route routes[];

/* Also finds the operation that the path names, if it names one. */
const struct route *route_find(const char *path, const struct operation **operation,
                               struct error *error);
