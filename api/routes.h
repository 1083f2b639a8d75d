/* The table of routes. It drives dispatch and the OpenAPI description. */
#pragma once

#include "api/request/request.h"
#include "api/service.h"

#define OPERATION_PREFIX "/v1/"

struct route {
    const char *path;
    const char *summary;    /* NULL for the web page's files, which are last in the table. */
    const char *media_type; /* Of the reply; NULL if the request decides it. */
    const char *schema;     /* Its name in the OpenAPI description, or NULL. */
    bool open;              /* Needs no token. */
    bool routine; /* A probe or a scrape: not in the metrics, and logged at debug level. */

    /* A GET route has a fixed file, or prints its answer at once. */
    const char *file;
    GString *(*print)(const struct service *service);
    bool (*check)(const struct service *service, struct error *error); /* Or NULL. */

    bool by_url; /* The GET route /image/, which fetches a source and makes a job of it. */

    /* A POST route reads its fields into a job. */
    bool (*read)(struct request_reader *reader, struct error *error);
    const char *own_fields[4]; /* Its parameters other than the common options, up to NULL. */
    enum job_kind kind;
    bool batch;     /* Its body holds many images; see api/batch/. */
    bool imaginary; /* Takes its token and gives its replies as imaginary does. */
};

/* Ends with a row that has no path. The routes /v1/OPERATION and /image/ have no rows. */
extern const struct route routes[];
extern const struct route url_route;

/* Also finds the operation that the path names, if it names one. */
const struct route *route_find(const char *path, const struct operation **operation,
                               struct error *error);
