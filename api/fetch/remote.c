#include "api/fetch/remote.h"

#include <curl/curl.h>
#include <string.h>

#include "api/encoding.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static const char S3_SCHEME[] = "s3://";

/* A part of the URL, or NULL if it has none. The caller frees it with g_free(). */
static char *url_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    char *copy = g_strdup(text);
    curl_free(text);
    return copy;
}

/*
 * Whether some server may read this as a way to the parent folder: servers variously decode a path
 * more than once, take a backslash for a slash, and ignore what follows a semicolon.
 */
static bool may_climb(const char *path)
{
    enum {
        MAX_DECODINGS = 4
    };
    g_autofree char *decoded = g_strdup(path);
    for (int i = 0; i < MAX_DECODINGS; i++)
        if (!percent_decode(decoded))
            return true;
    g_auto(GStrv) segments = g_strsplit_set(decoded, "/\\", -1);
    for (char **segment = segments; *segment; segment++)
        if (g_str_has_prefix(*segment, "..") && strchr("; ", (*segment)[2]))
            return true;
    return false;
}

static bool split_path(const char *path, bool encoded, struct remote *remote, struct error *error)
{
    if (may_climb(path))
        return error_set(error, ERROR_FORBIDDEN, "its path holds '..' or a NUL byte");
    remote->segments = g_strsplit(path + (*path == '/'), "/", -1);
    for (char **segment = remote->segments; encoded && *segment; segment++)
        percent_decode(*segment);
    return true;
}

/* All that follows the bucket is the object's key, to the letter. */
static bool parse_s3(const char *bucket, struct remote *remote, struct error *error)
{
    const size_t length = strspn(bucket, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_");
    if (!g_ascii_isalnum(*bucket) || (bucket[length] != '/' && bucket[length] != '\0'))
        return error_set(error, ERROR_BAD_REQUEST, "it is not of the form s3://BUCKET/KEY");
    remote->origin = g_strdup_printf("%s%.*s", S3_SCHEME, (int)length, bucket);
    return split_path(bucket + length, false, remote, error);
}

/* libcurl parses it, so that the host that is checked is the host that libcurl connects to. */
static bool parse_http(const char *text, const char *base, struct remote *remote,
                       struct error *error)
{
    g_autofree char *escaped = percent_encode_unsafe(text);
    g_autoptr(CURLU) url = curl_url();
    if (!url)
        return error_no_memory(error);
    CURLUcode failure = base ? curl_url_set(url, CURLUPART_URL, base, 0) : CURLUE_OK;
    if (!failure)
        failure = curl_url_set(url, CURLUPART_URL, escaped, CURLU_NON_SUPPORT_SCHEME);
    if (failure)
        return error_set(error, ERROR_BAD_REQUEST, "it is not a URL: %s",
                         curl_url_strerror(failure));

    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME);
    g_autofree char *user = url_part(url, CURLUPART_USER);
    g_autofree char *host = url_part(url, CURLUPART_HOST);
    g_autofree char *port = url_part(url, CURLUPART_PORT);
    g_autofree char *path = url_part(url, CURLUPART_PATH);
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return error_set(error, ERROR_FORBIDDEN, "rasterd does not fetch from its scheme");
    if (user)
        return error_set(error, ERROR_FORBIDDEN, "it holds a user name or a password");
    if (!host || !port || !path || !(remote->url = url_part(url, CURLUPART_URL)))
        return error_no_memory(error);

    g_autofree char *origin = g_strdup_printf("%s://%s:%s", scheme, host, port);
    remote->origin = g_ascii_strdown(origin, -1);
    return split_path(path, true, remote, error);
}

bool remote_parse(const char *text, const char *base, struct remote *remote, struct error *error)
{
    *remote = (struct remote){0};
    if (!base && g_ascii_strncasecmp(text, S3_SCHEME, strlen(S3_SCHEME)) == 0)
        return parse_s3(text + strlen(S3_SCHEME), remote, error);
    return parse_http(text, base, remote, error);
}

void remote_clear(struct remote *remote)
{
    g_free(remote->origin);
    g_strfreev(remote->segments);
    g_free(remote->url);
}

bool remote_is_under(const struct remote *remote, const struct remote *prefix)
{
    if (strcmp(remote->origin, prefix->origin) != 0)
        return false;
    for (int i = 0; prefix->segments[i]; i++) {
        const bool trailing_slash = *prefix->segments[i] == '\0' && !prefix->segments[i + 1];
        if (!remote->segments[i] ||
            (!trailing_slash && strcmp(remote->segments[i], prefix->segments[i]) != 0))
            return false;
    }
    return true;
}
