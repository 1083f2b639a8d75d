#include "api/reply/reply.h"

#include <microhttpd.h>

#include "api/json.h"

const struct problem problems[ERROR_CODE_COUNT] = {
    [ERROR_NONE] = {200, "ok"},
    [ERROR_BAD_REQUEST] = {400, "bad_request"},
    [ERROR_UNAUTHORIZED] = {401, "unauthorized"},
    [ERROR_FORBIDDEN] = {403, "forbidden"},
    [ERROR_NOT_FOUND] = {404, "not_found"},
    [ERROR_METHOD_NOT_ALLOWED] = {405, "method_not_allowed"},
    [ERROR_UPLOAD_TIMEOUT] = {408, "upload_timeout"},
    [ERROR_TOO_LARGE] = {413, "too_large"},
    [ERROR_UNSUPPORTED_FORMAT] = {415, "unsupported_format"},
    [ERROR_DAMAGED_IMAGE] = {422, "damaged_image"},
    [ERROR_FORMAT_LIMIT] = {422, "format_limit"},
    [ERROR_TOO_EXPENSIVE] = {422, "too_expensive"},
    [ERROR_INTERNAL] = {500, "internal"},
    [ERROR_SOURCE_FAILED] = {502, "source_failed"},
    [ERROR_TIMEOUT] = {504, "timeout"},
    [ERROR_OVERLOADED] = {503, "overloaded"},
    [ERROR_DRAINING] = {503, "draining"},
    [ERROR_UNAVAILABLE] = {503, "unavailable"},
};

struct reply reply_bytes(const char *media_type, struct bytes body)
{
    struct reply reply = {
        .status = MHD_HTTP_OK,
        .response =
            MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT),
        .body = body,
    };
    reply_add_header(&reply, "Content-Type", media_type);
    return reply;
}

struct reply reply_buffer(const char *media_type, struct buffer body)
{
    struct reply reply = reply_bytes(media_type, (struct bytes){body.data, body.size});
    reply.storage = body;
    return reply;
}

struct reply reply_text(const char *media_type, GString *body)
{
    const size_t size = body->len;
    return reply_buffer(media_type,
                        (struct buffer){(uint8_t *)g_string_free(body, false), size, size});
}

struct reply reply_no_content(void)
{
    struct reply reply = reply_bytes(NULL, (struct bytes){0});
    reply.status = MHD_HTTP_NO_CONTENT;
    return reply;
}

/* A 304 must not say `Content-Length: 0`, which libmicrohttpd adds to an empty reply. */
#if MHD_VERSION >= 0x01000000
static struct MHD_Response *response_without_length(void)
{
    return MHD_create_response_empty(MHD_RF_HEAD_ONLY_RESPONSE);
}
#else
/* NOLINTNEXTLINE(readability-non-const-parameter): libmicrohttpd declares the callback so. */
static ssize_t read_nothing(void *unused, uint64_t position, char *data, size_t size)
{
    (void)unused, (void)position, (void)data, (void)size;
    return MHD_CONTENT_READER_END_OF_STREAM;
}

/*
 * Older versions leave the header out only if the size is unknown. They would then send a last
 * chunk, which a 304 must not have either, unless they are told to close the connection instead.
 */
static struct MHD_Response *response_without_length(void)
{
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1, read_nothing, NULL, NULL);
    if (response)
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    return response;
}
#endif

struct reply reply_not_modified(void)
{
    return (struct reply){.status = MHD_HTTP_NOT_MODIFIED, .response = response_without_length()};
}

void problem_describe(cJSON *json, const struct error *error, const char *request_id)
{
    const struct problem *problem = &problems[error->code];
    json_add_integer(json, "status", problem->status);
    json_add_text(json, "title", MHD_get_reason_phrase_for(problem->status));
    json_add_text(json, "code", problem->code);
    json_add_text(json, "detail", error->detail);
    json_add_text(json, "id", request_id);
}

struct reply reply_problem(const struct error *error, const char *request_id)
{
    cJSON *json = cJSON_CreateObject();
    problem_describe(json, error, request_id);
    struct reply reply = reply_text("application/problem+json", json_finish(json));
    reply_set_error(&reply, error->code);
    return reply;
}

void reply_set_error(struct reply *reply, enum error_code code)
{
    reply->code = code;
    reply->status = problems[code].status;
    reply_add_header(reply, "Cache-Control", "no-store");
    if (reply->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_add_header(reply, "Retry-After", "1");
    if (reply->status == MHD_HTTP_UNAUTHORIZED)
        reply_add_header(reply, "WWW-Authenticate", "Bearer");
}

void reply_add_header(struct reply *reply, const char *name, const char *value)
{
    if (reply->response && value)
        MHD_add_response_header(reply->response, name, value);
}

static enum MHD_Result append_header(void *text, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    g_string_append_printf(text, "%s: %s\r\n", name, value);
    return MHD_YES;
}

GString *reply_serialize(const struct reply *reply)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "HTTP/1.1 %u %s\r\n", reply->status,
                    MHD_get_reason_phrase_for(reply->status));
    if (reply->response)
        MHD_get_response_headers(reply->response, append_header, text);
    g_string_append_printf(text, "Content-Length: %zu\r\nConnection: close\r\n\r\n",
                           reply->body.size);
    return g_string_append_len(text, (const char *)reply->body.data, (gssize)reply->body.size);
}

void reply_free(struct reply *reply)
{
    if (reply->response)
        MHD_destroy_response(reply->response);
    buffer_free(&reply->storage);
    *reply = (struct reply){0};
}
