#include "api/fetch/fetch.h"

#include <inttypes.h>

#include "image/clock.h"

static bool check_size(struct fetch *fetch, uint64_t size)
{
    return size <= fetch->max_bytes ||
           error_set(&fetch->job->error, ERROR_TOO_LARGE,
                     "the source has more than the limit of %" PRIu64 " bytes (%s)",
                     fetch->max_bytes, fetch->limit_name);
}

bool fetch_begin_body(struct fetch *fetch, uint64_t declared)
{
    if (!check_size(fetch, declared))
        return false;
    *fetch->body = upload_begin(fetch->engine, declared);
    return true;
}

bool fetch_append(struct fetch *fetch, const void *data, size_t size)
{
    return check_size(fetch, fetch->body->body.size + size) &&
           upload_append(fetch->body, data, size, &fetch->job->error);
}

bool fetch_may_go_on(struct fetch *fetch)
{
    if (!job_has_client(fetch->job, &fetch->job->error))
        return false;
    const double now = clock_ms();
    if (now >= fetch->deadline)
        return fetch_timed_out(fetch->sources, &fetch->job->error);
    return now - fetch->started_at < PINNED_UPLOAD_MS ||
           upload_unpin(fetch->body, &fetch->job->error);
}

bool fetch_timed_out(const struct sources *sources, struct error *error)
{
    return error_set(error, ERROR_TIMEOUT, "the source took more than %g s (source_timeout)",
                     sources->settings.timeout);
}
