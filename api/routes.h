/* The table of routes. It drives dispatch, OpenAPI and the reference. */
#pragma once

#include "api/request.h"
#include "api/service.h"

struct route {
    const char *path;
    const char *summary;
    bool open;    /* Needs no token. */
    bool routine; /* A probe or a scrape, which is not counted and is logged only for debugging. */
    bool imaginary; /* Takes its token and gives its replies as imaginary does. */

    /* A GET route has a fixed file, or prints its answer at once. */
    const char *media_type;
    const char *file;
    GString *(*print)(const struct service *service);
    bool needs_readiness; /* Fails once the daemon is stopping. */

    /* A POST route reads its fields into a job. */
    bool (*read)(struct request_reader *reader, struct error *error);
    enum job_kind kind;
};

/* Ends with one that has no path. Each operation's route is not among them. */
extern const struct route routes[];

/* Also finds the operation that the path names, if it names one. */
const struct route *route_find(const char *path, const struct operation **operation,
                               struct error *error);
