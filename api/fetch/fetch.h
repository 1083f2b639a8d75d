/* The reading of one source, from a folder or over the network. */
#pragma once

#include <time.h>

#include "api/fetch/sources.h"
#include "engine/job.h"
#include "engine/upload.h"

struct fetch {
    /* Set by the caller, which then leaves all this and the job alone until `done` is called. */
    const struct sources *sources;
    struct location location;
    struct engine *engine;
    struct job *job;     /* Its pool and its error are used, and `abandoned` ends the fetch. */
    struct upload *body; /* Receives the source's bytes. */
    uint64_t max_bytes;
    const char *limit_name;      /* Where `max_bytes` comes from, for the error. */
    double started_at, deadline; /* On clock_ms(). */
    /* May be asked once the version is known. If it returns false, the body is not read. */
    bool (*needs_body)(struct fetch *fetch);
    void (*done)(struct fetch *fetch); /* Called once, on one of the fetcher's threads. */

    /* The outcome, unless the job has an error. */
    char version[2 * 32 + 1]; /* Changes whenever the source does. */
    time_t modified_at;       /* 0 if the source does not say. */
};

/* The functions below are for those that do the reading. Each sets the job's error if it fails. */

/* Starts the body, with the size that the source declares, or 0. */
bool fetch_begin_body(struct fetch *fetch, uint64_t declared);
bool fetch_append(struct fetch *fetch, const void *data, size_t size);
/* Call it often. It fails once the client has left or the deadline has passed. */
bool fetch_may_go_on(struct fetch *fetch);

/* Fails with the error for a fetch that is past its deadline. */
bool fetch_timed_out(const struct sources *sources, struct error *error);
