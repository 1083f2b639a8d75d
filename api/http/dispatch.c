#include "api/http/dispatch.h"

#include <inttypes.h>
#include <string.h>

#include "api/encoding.h"
#include "api/http/cors.h"
#include "api/http/tokens.h"
#include "api/names.h"

bool dispatch_needs_token(const struct exchange *exchange)
{
    const struct server_settings *settings = &exchange->service->settings;
    const struct route *route = exchange->route;
    return settings->tokens && !exchange->head.metrics_only &&
           !(route && (route->open || (route->by_url && settings->site->keys)));
}

static bool authorize(struct exchange *exchange, struct error *error)
{
    static const char SCHEME[] = "Bearer ";
    const struct route *route = exchange->route;
    const char *header = exchange->head.authorization;
    const char *token = route && route->imaginary ? fields_take(&exchange->fields, "key") : NULL;
    if (header && g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) == 0)
        token = header + strlen(SCHEME) + strspn(header + strlen(SCHEME), " ");

    if (!dispatch_needs_token(exchange))
        return true;
    const bool missing = !token || *token == '\0';
    if (missing && route && route->imaginary)
        return error_set(error, ERROR_UNAUTHORIZED,
                         "this server needs a token; set preview_imaginary_key in Nextcloud's "
                         "config.php, or send key=TOKEN");
    if (missing)
        return error_set(error, ERROR_UNAUTHORIZED,
                         "this server needs a token; send 'Authorization: Bearer TOKEN'");
    return tokens_accept(exchange->service->settings.tokens, token) ||
           error_set(error, ERROR_UNAUTHORIZED, "the token is not one that this server accepts");
}

/* A proxy may send a whole URL as the request target. Returns the path in it. */
static char *skip_origin(char *path)
{
    char *host = path[0] == '/' ? NULL : strstr(path, "://");
    char *rest = host ? strchr(host + strlen("://"), '/') : NULL;
    return rest ? rest : path;
}

/* `signed_path` stays as it was sent, because that is what its signature covers. */
static bool take_url(struct exchange *exchange, const char *signed_path, struct error *error)
{
    const struct service *service = exchange->service;
    if (!service->settings.site)
        return error_set(error, ERROR_NOT_FOUND,
                         "this server serves no images by URL; set source_root or sources");
    exchange->url = pool_alloc(&exchange->job.pool, sizeof *exchange->url, error);
    if (!exchange->url)
        return false;
    *exchange->url = (struct url_request){.fetch = {.engine = service->engine,
                                                    .job = &exchange->job,
                                                    .body = &exchange->upload,
                                                    .max_bytes = service->settings.max_body_bytes},
                                          .site = service->settings.site,
                                          .signed_path = signed_path,
                                          .conditions = exchange->head.conditions};
    exchange->route = &url_route;
    return true;
}

/* Finds the route and the query's fields. */
static bool read_target(struct exchange *exchange, struct error *error)
{
    char *query = exchange->target;
    char *path = skip_origin(strsep(&query, "?"));
    if (!exchange->head.metrics_only && g_str_has_prefix(path, URL_PREFIX))
        return take_url(exchange, path + strlen(URL_PREFIX), error);
    if (!percent_decode(path))
        return error_set(error, ERROR_BAD_REQUEST, "the path holds a NUL byte (%%00)");
    if (exchange->head.metrics_only && !names_equal(path, "/metrics"))
        return error_set(error, ERROR_NOT_FOUND, "this address serves /metrics alone");

    exchange->route = route_find(path, &exchange->reader.operation, error);
    if (!exchange->route)
        return false;
    return !query || !exchange->route->read || fields_add_query(&exchange->fields, query, error);
}

static bool answer_get(struct exchange *exchange, struct error *error)
{
    const struct route *route = exchange->route;
    if (route->check && !route->check(exchange->service, error))
        return false;

    if (route->print)
        exchange->reply = reply_text(route->media_type, route->print(exchange->service));
    else
        exchange->reply = reply_bytes(
            route->media_type, (struct bytes){(const uint8_t *)route->file, strlen(route->file)});
    reply_add_header(&exchange->reply, "Cache-Control", "no-cache");
    reply_add_header(&exchange->reply, "Content-Security-Policy",
                     "default-src 'self'; img-src blob: data:; frame-ancestors 'none'");
    return true;
}

bool dispatch_check_body_size(const struct exchange *exchange, uint64_t size, const char *qualifier,
                              struct error *error)
{
    const uint64_t limit = exchange->service->settings.max_body_bytes;
    return size <= limit || error_set(error, ERROR_TOO_LARGE,
                                      "the body has %s%" PRIu64 " bytes, and the limit is %" PRIu64
                                      " (max_body_bytes)",
                                      qualifier, size, limit);
}

/* Without tokens, any web page could make a browser POST to a daemon on its own machine. */
static bool check_origin(const struct exchange *exchange, struct error *error)
{
    const struct server_settings *settings = &exchange->service->settings;
    const struct request_head *head = &exchange->head;
    if (settings->tokens || !cors_is_cross_origin(head->fetch_site, head->origin, head->host) ||
        cors_allows(settings->cors_origins, head->origin))
        return true;
    return error_set(error, ERROR_FORBIDDEN,
                     "a page from %.100s may not call this server; add its origin to cors_origins",
                     head->origin ? head->origin : "another origin");
}

bool dispatch_request(struct exchange *exchange, struct error *error)
{
    const struct request_head *head = &exchange->head;
    const bool found = read_target(exchange, error);
    if (strcmp(head->method, "OPTIONS") == 0 &&
        cors_allows(exchange->service->settings.cors_origins, head->origin)) {
        exchange->reply = cors_preflight();
        return true;
    }
    /* The token is checked first, so that a client without one cannot learn which routes exist. */
    if (!authorize(exchange, error) || !found)
        return false;

    if (!exchange->route->read) {
        if (strcmp(head->method, "GET") != 0 && strcmp(head->method, "HEAD") != 0)
            return error_set(error, ERROR_METHOD_NOT_ALLOWED, "this route takes GET");
        return exchange->url || answer_get(exchange, error);
    }
    if (strcmp(head->method, "POST") != 0)
        return error_set(
            error, ERROR_METHOD_NOT_ALLOWED,
            "this route takes POST, with an image as the body (curl: --data-binary @FILE)");
    if (!check_origin(exchange, error) ||
        !dispatch_check_body_size(exchange, head->content_length, "", error))
        return false;
    exchange->upload = upload_begin(exchange->service->engine, head->content_length);
    return true;
}
