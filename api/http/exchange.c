#include "api/http/exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/batch/request.h"
#include "api/http/cors.h"
#include "api/http/dispatch.h"
#include "api/reply/outcome.h"
#include "api/request/accept.h"
#include "api/request/form.h"
#include "api/request/imaginary.h"
#include "api/url/headers.h"
#include "api/url/translate.h"
#include "image/clock.h"

enum {
    /* How long past a deadline the engine or the fetcher has to report the timeout itself. */
    GRACE_MS = 1000,
    /* A batch that is out of time still has results to send, so it is worth a longer wait. */
    BATCH_GRACE_MS = 8000,
};

/* Request ids count up from a random start for each thread, so they need no lock. */
static void make_id(char *id, size_t size)
{
    static _Thread_local uint64_t next;
    if (next == 0)
        next = (uint64_t)g_random_int() << 32 | g_random_int();
    snprintf(id, size, "%016" PRIx64, next++);
}

static bool is_usable_id(const char *id)
{
    size_t length = 0;
    while (g_ascii_isprint(id[length]))
        length++;
    return length > 0 && length <= MAX_REQUEST_ID && id[length] == '\0';
}

struct exchange *exchange_new(struct service *service, const char *target, void *owner)
{
    const size_t size = strlen(target) + 1;
    struct exchange *exchange = calloc(1, sizeof *exchange + size);
    if (!exchange)
        return NULL;
    memcpy(exchange->target, target, size);
    make_id(exchange->id, sizeof exchange->id);
    exchange->owner = owner;
    exchange->service = service;
    exchange->started_at = clock_ms();
    exchange->reader = (struct request_reader){.fields = &exchange->fields,
                                               .pool = &exchange->job.pool,
                                               .request = &exchange->job.request};
    return exchange;
}

static void add_common_headers(const struct exchange *exchange, struct reply *reply)
{
    reply_add_header(reply, "X-Request-Id", exchange->id);
    reply_add_header(reply, "X-Content-Type-Options", "nosniff");
    cors_add_headers(reply, exchange->service->settings.cors_origins, exchange->head.origin);
}

struct reply exchange_refusal(const struct exchange *exchange, const struct error *error)
{
    const struct route *route = exchange->route;
    struct reply reply =
        route && route->imaginary ? imaginary_refusal(error) : reply_problem(error, exchange->id);
    if (route && error->code == ERROR_METHOD_NOT_ALLOWED)
        reply_add_header(&reply, "Allow", route->read ? "POST" : "GET, HEAD");
    add_common_headers(exchange, &reply);
    return reply;
}

/* After a step that failed, turns the job's error into the reply. Returns `ok`. */
static bool finish_step(struct exchange *exchange, bool ok)
{
    if (!ok) {
        upload_free(&exchange->upload);
        exchange->reply = exchange_refusal(exchange, &exchange->job.error);
    } else if (exchange->reply.status) {
        add_common_headers(exchange, &exchange->reply);
    }
    return ok;
}

void exchange_open(struct exchange *exchange, const struct request_head *head)
{
    exchange->head = *head;
    if (head->request_id && is_usable_id(head->request_id))
        g_strlcpy(exchange->id, head->request_id, sizeof exchange->id);
    finish_step(exchange, dispatch_request(exchange, &exchange->job.error));
}

void exchange_receive(struct exchange *exchange, const void *data, size_t size)
{
    struct error *error = &exchange->job.error;
    exchange->received += size;
    if (exchange->reply.status)
        return;
    if (exchange->url)
        finish_step(exchange, error_set(error, ERROR_BAD_REQUEST, "this route takes no body"));
    else
        finish_step(exchange,
                    dispatch_check_body_size(exchange, exchange->received, "at least ", error) &&
                        upload_append(&exchange->upload, data, size, error));
}

static bool read_job(struct exchange *exchange, struct error *error)
{
    struct job *job = &exchange->job;
    const struct bytes body = {exchange->upload.body.data, exchange->upload.body.size};
    if (exchange->route->batch)
        return batch_request_read(job, &exchange->reader, body, exchange->head.content_type,
                                  exchange->id);
    struct form form;
    if (!form_read(body, exchange->head.content_type, &job->pool, &form, &exchange->fields,
                   error) ||
        !exchange->route->read(&exchange->reader, error))
        return false;

    job->kind = exchange->route->kind;
    job->reply_copies_files = exchange->reader.reply_form != REPLY_IMAGE;
    job->request.image = form.image;
    request_take_overlay(&job->request, form.overlay, &job->warnings);
    job->receive_ms = clock_ms() - exchange->started_at;
    return true;
}

static bool make_reply(struct exchange *exchange, struct error *error)
{
    struct job *job = &exchange->job;
    struct reply *reply = &exchange->reply;
    if (exchange->url && exchange->url->not_modified) {
        *reply = reply_not_modified();
    } else if (job->batch) {
        if (!batch_reply(job, reply, error))
            return false;
    } else {
        if (!outcome_reply(job, exchange->reader.reply_form, exchange->id, reply, error))
            return false;
        if (job->kind == JOB_IMAGE)
            metrics_count_stages(&exchange->service->metrics, job->result.ms);
    }

    if (exchange->reader.negotiated)
        reply_add_header(reply, "Vary", "Accept");
    if (exchange->route->imaginary)
        imaginary_add_size(reply, job->result.outputs[0].shape);
    if (exchange->url)
        url_add_headers(exchange->url, !dispatch_needs_token(exchange), reply);
    return true;
}

/* Turns the job's outcome into the reply, and returns its size. It runs on another thread. */
static size_t conclude(struct job *job)
{
    struct exchange *exchange = (struct exchange *)job;
    upload_free(&exchange->upload);
    finish_step(exchange, job->error.code == ERROR_NONE && make_reply(exchange, &job->error));
    if (job->batch)
        batch_free_results(job);
    return exchange->reply.body.size;
}

static bool check_picture(struct job *job)
{
    return url_check_limits(&((struct exchange *)job)->url->options, &job->picture, &job->error);
}

static bool submit_url(struct exchange *exchange, struct error *error)
{
    if (!url_request_read(exchange->url, &exchange->reader, error))
        return false;
    exchange->job.check_picture = check_picture;
    exchange->job.receive_ms = clock_ms() - exchange->started_at;
    url_request_start(exchange->url);
    return true;
}

bool exchange_submit(struct exchange *exchange, void (*done)(struct job *job))
{
    struct job *job = &exchange->job;
    const struct service *service = exchange->service;
    if (exchange->reply.status)
        return false;
    job->conclude = conclude;
    job->done = done;
    exchange->reader.accepted =
        accept_filter(exchange->head.accept, &service->settings.auto_formats);
    const bool begun = exchange->url ? submit_url(exchange, &job->error)
                                     : read_job(exchange, &job->error) &&
                                           engine_submit(service->engine, job, &job->error);
    return begun || finish_step(exchange, false);
}

bool exchange_check_progress(const struct exchange *exchange, double waited_ms, struct error *error)
{
    const struct url_request *url = exchange->url;
    if (url && url->awaits_source)
        return clock_ms() < url->fetch.deadline + GRACE_MS ||
               fetch_timed_out(&url->site->sources, error);
    const double timeout = exchange->service->settings.request_timeout;
    const double grace_ms = exchange->job.batch ? BATCH_GRACE_MS : GRACE_MS;
    return waited_ms - exchange->job.fetch_ms <= timeout * 1e3 + grace_ms ||
           error_set(error, ERROR_TIMEOUT, "the work took more than %g s (request_timeout)",
                     timeout);
}

/* These errors are not the client's, so the log explains them to the operator. */
static bool is_servers_fault(enum error_code code)
{
    return code == ERROR_INTERNAL || code == ERROR_UNAVAILABLE || code == ERROR_SOURCE_FAILED;
}

void exchange_record(const struct exchange *exchange, const struct reply *sent, const char *client)
{
    const struct route *route = exchange->route;
    const struct operation *operation = exchange->reader.operation;
    char operation_path[64];
    if (operation)
        snprintf(operation_path, sizeof operation_path, OPERATION_PREFIX "%s", operation->name);

    const struct request_record record = {
        .id = exchange->id,
        .client = client,
        .route = operation ? operation_path
                 : route   ? route->path
                           : NULL,
        .routine = route && route->routine,
        .status = sent ? sent->status : 499,
        .code = sent ? problems[sent->code].code : "abandoned",
        .device = sent && sent->code == ERROR_NONE ? exchange->job.result.device : NULL,
        .failure = sent && is_servers_fault(sent->code) ? exchange->job.error.detail : NULL,
        .bytes_in = exchange->received,
        .bytes_out = sent && g_strcmp0(exchange->head.method, "HEAD") != 0 ? sent->body.size : 0,
        .ms = clock_ms() - exchange->started_at,
    };
    struct metrics *metrics = &exchange->service->metrics;
    if (!record.routine) {
        ++*(sent ? &metrics->requests[sent->code] : &metrics->abandoned);
        metrics->bytes_in += record.bytes_in;
        metrics->bytes_out += record.bytes_out;
    }
    if (sent && exchange->url && exchange->url->awaits_source)
        metrics->source_failures[sent->code]++;
    exchange->service->settings.on_request(&record);
}

void exchange_free(struct exchange *exchange)
{
    reply_free(&exchange->reply);
    upload_free(&exchange->upload);
    job_clear(&exchange->job);
    free(exchange);
}
