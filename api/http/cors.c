#include "api/http/cors.h"

#include <string.h>

static const char SEPARATORS[] = ", \t";

/* Finds the list's next entry and returns its length without a trailing slash, or 0 if none. */
static size_t next_entry(const char **at, const char **entry)
{
    *entry = *at + strspn(*at, SEPARATORS);
    const size_t length = strcspn(*entry, SEPARATORS);
    *at = *entry + length;
    return length > 1 && (*entry)[length - 1] == '/' ? length - 1 : length;
}

bool cors_allows(const char *origins, const char *origin)
{
    if (!origins || !origin)
        return false;
    const char *entry;
    for (size_t length; (length = next_entry(&origins, &entry));)
        if (*entry == '*' ||
            (length == strlen(origin) && g_ascii_strncasecmp(entry, origin, length) == 0))
            return true;
    return false;
}

bool cors_is_cross_origin(const char *fetch_site, const char *origin, const char *host)
{
    /* The browser's own verdict, which holds even where a proxy has rewritten Host. */
    if (fetch_site)
        return strcmp(fetch_site, "same-origin") != 0 && strcmp(fetch_site, "none") != 0;
    /* Browsers send that only over HTTPS or to localhost, but send Origin with every POST. */
    if (!origin)
        return false;
    const char *authority = strstr(origin, "://");
    return !authority || !host || g_ascii_strcasecmp(authority + strlen("://"), host) != 0;
}

bool cors_check(const char *origins, struct error *error)
{
    const char *entry;
    for (size_t length; origins && (length = next_entry(&origins, &entry));) {
        g_autofree char *origin = g_strndup(entry, length);
        if (!g_regex_match_simple("^(\\*|[a-z][a-z0-9+.-]*://[][a-z0-9._:-]+)$", origin,
                                  G_REGEX_CASELESS, 0))
            return error_set(error, ERROR_BAD_REQUEST,
                             "cors_origins: '%s' is neither * nor an origin such as "
                             "https://example.com",
                             origin);
    }
    return true;
}

struct reply cors_preflight(void)
{
    struct reply reply = reply_no_content();
    reply_add_header(&reply, "Access-Control-Allow-Methods", "GET, POST");
    reply_add_header(&reply, "Access-Control-Allow-Headers",
                     "Authorization, Content-Type, X-Request-Id, *");
    reply_add_header(&reply, "Access-Control-Max-Age", "7200");
    return reply;
}

void cors_add_headers(struct reply *reply, const char *origins, const char *origin)
{
    if (origins)
        reply_add_header(reply, "Vary", "Origin");
    if (!cors_allows(origins, origin))
        return;
    reply_add_header(reply, "Access-Control-Allow-Origin", origin);
    reply_add_header(reply, "Access-Control-Expose-Headers",
                     "X-Rasterd-Meta, X-Request-Id, Server-Timing, Retry-After");
    reply_add_header(reply, "Timing-Allow-Origin", origin);
}
