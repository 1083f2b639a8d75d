#include "api/url/headers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct etag {
    char text[32 + sizeof "\"\""];
};

static void add_to_checksum(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const uint8_t *)text, (gssize)strlen(text) + 1);
}

/* The output's format follows from what is hashed here, so the tag needs no decoding. */
static struct etag etag_of(const struct url_request *request)
{
    g_autoptr(GChecksum) checksum = g_checksum_copy(request->site->fingerprint);
    add_to_checksum(checksum, request->path);
    add_to_checksum(checksum, request->fetch.version);
    for (int i = 0; i < request->accepted.count; i++)
        add_to_checksum(checksum, request->accepted.items[i]->name);

    struct etag etag;
    snprintf(etag.text, sizeof etag.text, "\"%.32s\"", g_checksum_get_string(checksum));
    return etag;
}

/* 0 if it is not known. */
static time_t last_modified(const struct url_request *request)
{
    const time_t source = request->fetch.modified_at;
    return source > 0 ? MIN(MAX(source, request->site->modified_at), time(NULL)) : 0;
}

bool url_client_is_current(const struct url_request *request)
{
    const struct conditions *conditions = &request->conditions;
    if (conditions->none_match)
        return strcmp(conditions->none_match, "*") == 0 ||
               strstr(conditions->none_match, etag_of(request).text);
    return conditions->modified_since && last_modified(request) > 0 &&
           curl_getdate(conditions->modified_since, NULL) >= last_modified(request);
}

static void add_cache_headers(const struct url_request *request, bool shared, struct reply *reply)
{
    const double expires_at = request->options.values[URL_EXPIRES].number;
    const double left =
        expires_at ? fmax(expires_at - (double)g_get_real_time() / 1e6, 0) : INFINITY;
    char text[64];
    snprintf(text, sizeof text, "%s, max-age=%.0f", shared ? "public" : "private",
             floor(fmin(request->site->cache_max_age, left)));
    reply_add_header(reply, "Cache-Control", text);
    reply_add_header(reply, "ETag", etag_of(request).text);

    const time_t modified_at = last_modified(request);
    struct tm date;
    if (modified_at > 0 && gmtime_r(&modified_at, &date) &&
        strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", &date))
        reply_add_header(reply, "Last-Modified", text);
}

static bool has_extension(const char *name, const struct format *format)
{
    const char *dot = strrchr(name, '.');
    return dot && format_from_word(dot + 1) == format;
}

/* The name goes once as plain ASCII and, if that changed it, again percent-encoded (RFC 6266). */
static void add_disposition(const struct url_request *request, const struct format *format,
                            struct reply *reply)
{
    enum {
        MAX_NAME_BYTES = 200 /* File systems end at 255, and proxies refuse long headers. */
    };
    g_autofree char *stem =
        g_utf8_make_valid(request->filename, (gssize)strnlen(request->filename, MAX_NAME_BYTES));
    for (char *at = stem; *at; at++)
        if (g_ascii_iscntrl(*at) || *at == '/' || *at == '\\')
            *at = '_';
    g_autofree char *name = g_strconcat(
        *stem ? stem : "image", has_extension(stem, format) ? NULL : ".", format->extension, NULL);
    g_autofree char *ascii =
        g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " ()+,-.=@_~", '_');

    const bool attached = request->options.values[URL_ATTACHMENT].boolean;
    g_autoptr(GString) header = g_string_new(attached ? "attachment" : "inline");
    g_string_append_printf(header, "; filename=\"%s\"", ascii);
    if (strcmp(ascii, name) != 0)
        g_string_append_uri_escaped(g_string_append(header, "; filename*=UTF-8''"), name, NULL,
                                    false);
    reply_add_header(reply, "Content-Disposition", header->str);
}

void url_add_headers(const struct url_request *request, bool shared, struct reply *reply)
{
    add_cache_headers(request, shared, reply);
    if (!request->not_modified)
        add_disposition(request, request->fetch.job->result.outputs[0].format, reply);
}
