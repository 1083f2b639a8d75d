#include "api/url/request.h"

#include <string.h>

#include "api/encoding.h"
#include "api/url/headers.h"
#include "api/url/path.h"
#include "api/url/translate.h"
#include "codec/sniff.h"
#include "engine/engine.h"
#include "image/clock.h"

/* Returns the path that follows the signature, or NULL. */
static const char *check_signature(const struct site *site, const char *signed_path,
                                   struct error *error)
{
    const char *path = signed_path + strcspn(signed_path, "/");
    g_autofree char *signature = g_strndup(signed_path, (size_t)(path - signed_path));
    if (!site->keys || signature_is_valid(site->keys, signature, path))
        return path;
    error_set(error, ERROR_FORBIDDEN, "the URL's signature is wrong; rasterd --sign makes one");
    return NULL;
}

static bool check_expiry(const struct url_options *options, struct error *error)
{
    const double expires_at = options->values[URL_EXPIRES].number;
    return !expires_at || expires_at > (double)time(NULL) ||
           error_set(error, ERROR_NOT_FOUND, "the URL has expired");
}

static bool attach_watermark(const struct site *site, struct request *request, struct error *error)
{
    if (!request_needs_overlay(request))
        return true;
    request->overlay = (struct bytes){site->watermark.data, site->watermark.size};
    return request->overlay.size > 0 ||
           error_set(error, ERROR_BAD_REQUEST,
                     "the URL needs the setting watermark, which is none");
}

static bool choose_filename(struct url_request *request, struct error *error)
{
    const struct value *values = request->options.values;
    const bool given = values[URL_FILENAME].given;
    const char *text = given ? values[URL_FILENAME].text : request->fetch.location.name;
    const char *dot = given ? NULL : strrchr(text, '.');
    char *name =
        pool_copy(request->options.pool, text, dot ? (size_t)(dot - text) : strlen(text), error);
    request->filename = name;
    return name && (!given || !values[URL_FILENAME_ENCODED].boolean || base64url_decode(name) ||
                    error_set(error, ERROR_BAD_REQUEST, "filename: it is not text in base64url"));
}

static void limit_size(struct fetch *fetch, double asked)
{
    const bool lowers = asked > 0 && asked < (double)fetch->max_bytes;
    fetch->limit_name = lowers ? "max_src_file_size" : "max_body_bytes";
    if (lowers)
        fetch->max_bytes = (uint64_t)asked;
}

bool url_request_read(struct url_request *request, struct request_reader *reader,
                      struct error *error)
{
    const struct site *site = request->site;
    struct url_options *options = &request->options;
    *options = (struct url_options){.pool = reader->pool, .presets = site->presets};
    request->path = check_signature(site, request->signed_path, error);
    const char *source = request->path ? url_path_read(request->path, options, error) : NULL;
    if (!source || !check_expiry(options, error) || !url_translate(options, reader, error) ||
        !attach_watermark(site, reader->request, error))
        return false;

    request->accepted = reader->request->outputs[0].wish.candidates;
    limit_size(&request->fetch, options->values[URL_MAX_FILE_SIZE].number);
    request->awaits_source = true;
    return sources_locate(&site->sources, source, reader->pool, &request->fetch.location, error) &&
           choose_filename(request, error);
}

static bool needs_body(struct fetch *fetch)
{
    struct url_request *request = (struct url_request *)fetch;
    request->not_modified = url_client_is_current(request);
    return !request->not_modified;
}

static bool submit_job(struct url_request *request)
{
    const struct fetch *fetch = &request->fetch;
    struct job *job = fetch->job;
    const struct format *format;
    job->request.image = (struct bytes){fetch->body->body.data, fetch->body->body.size};
    if (!sniff_format(job->request.image, &format, &job->error))
        return false;
    url_adapt_to_source(format, &job->request);
    return engine_submit(fetch->engine, job, &job->error);
}

static void on_fetched(struct fetch *fetch)
{
    struct url_request *request = (struct url_request *)fetch;
    struct job *job = fetch->job;
    if (job->error.code == ERROR_NONE) {
        job->fetch_ms = clock_ms() - fetch->started_at;
        request->awaits_source = false;
        /* A source whose version is its hash has not been compared yet. */
        if (!request->not_modified && needs_body(fetch) && submit_job(request))
            return;
    }
    job->conclude(job);
    job->done(job);
}

void url_request_start(struct url_request *request)
{
    struct fetch *fetch = &request->fetch;
    fetch->started_at = clock_ms();
    fetch->sources = &request->site->sources;
    fetch->deadline = fetch->started_at + fetch->sources->settings.timeout * 1e3;
    fetch->needs_body = needs_body;
    fetch->done = on_fetched;
    fetcher_submit(request->site->fetcher, fetch);
}
