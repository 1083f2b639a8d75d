/* One request for an image by URL: from its path, through the fetch, to the engine. */
#pragma once

#include "api/request/request.h"
#include "api/url/options.h"
#include "api/url/site.h"

/* The headers of a conditional request. Either may be NULL. */
struct conditions {
    const char *none_match, *modified_since;
};

struct url_request {
    struct fetch fetch;

    /* Set by the caller, with the fetch's `engine`, `job`, `body` and `max_bytes`. */
    const struct site *site;
    const char *signed_path; /* All that follows URL_PREFIX, as it was sent. */
    struct conditions conditions;

    const char *path; /* All that follows the signature. */
    struct url_options options;
    const char *filename;        /* Without the output's extension. */
    struct format_list accepted; /* Empty if the URL names its format. */
    atomic_bool awaits_source;   /* Stays true if the source is refused or fails. */
    bool not_modified;           /* The client has the image already, so no job runs. */
};

/* Checks the signature, reads the URL into the reader's request, and locates the source. */
bool url_request_read(struct url_request *request, struct request_reader *reader,
                      struct error *error);

/*
 * Fetches the source and then submits the job. If the job is not to run, this calls its `conclude`
 * and `done` itself, on one of the fetcher's threads.
 */
void url_request_start(struct url_request *request);
