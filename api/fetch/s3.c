#include "api/fetch/s3.h"

#include <string.h>

#include "api/http/text_file.h"

/* The SHA-256 of an empty body. S3 requires the header, and older libcurl does not add it. */
static const char EMPTY_BODY_HEADER[] =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/* A variable that is empty counts as not set, as in Amazon's tools. */
static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* One credential, from the file if there is one. The caller frees it with g_free(). */
static char *credential(GKeyFile *file, const char *name)
{
    g_autofree char *capitals = g_ascii_strup(name, -1);
    const char *profile = variable("AWS_PROFILE");
    char *value = file ? g_key_file_get_value(file, profile ? profile : "default", name, NULL)
                       : g_strdup(variable(capitals));
    return value ? g_strstrip(value) : NULL;
}

/* Reads a file like ~/.aws/credentials. GLib's errors are dropped, as they could quote a secret. */
static bool load_file(GKeyFile *file, const char *path, struct error *error)
{
    g_autofree char *text = text_file_read(path, error);
    if (!text)
        return false;
    g_autofree char *in_section = g_strconcat("[default]\n", text, NULL);
    return g_key_file_load_from_data(file, in_section, strlen(in_section), G_KEY_FILE_NONE, NULL) ||
           error_set(error, ERROR_BAD_REQUEST, "%s has a line that is not 'name = value'", path);
}

static bool read_credentials(struct s3 *s3, struct error *error)
{
    const char *path = s3->settings.credentials_file;
    g_autoptr(GKeyFile) file = path ? g_key_file_new() : NULL;
    if (path && !load_file(file, path, error))
        return error_prefix(error, "s3_credentials_file: ");

    s3->key_id = credential(file, "aws_access_key_id");
    s3->secret = credential(file, "aws_secret_access_key");
    if (path && !(s3->key_id && s3->secret))
        return error_set(
            error, ERROR_BAD_REQUEST,
            "s3_credentials_file: %s needs aws_access_key_id and aws_secret_access_key", path);
    if (!s3->key_id != !s3->secret)
        return error_set(error, ERROR_BAD_REQUEST,
                         "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together");

    g_autofree char *token = credential(file, "aws_session_token");
    g_autofree char *token_header = g_strconcat("x-amz-security-token: ", token, NULL);
    s3->headers = curl_slist_append(NULL, EMPTY_BODY_HEADER);
    return (s3->headers && (!token || curl_slist_append(s3->headers, token_header))) ||
           error_no_memory(error);
}

bool s3_open(const struct s3_settings *settings, struct s3 *s3, struct error *error)
{
    *s3 = (struct s3){.settings = *settings,
                      .signing = g_strdup_printf("aws:amz:%s:s3", settings->region)};
    if (!g_regex_match_simple("^[a-z0-9_-]+$", settings->region, G_REGEX_CASELESS, 0))
        return error_set(error, ERROR_BAD_REQUEST, "s3_region must be a name such as us-east-1");
    if (settings->endpoint &&
        !g_regex_match_simple("^https?://[^/@?#\\s][^@?#\\s]*$", settings->endpoint, 0, 0))
        return error_set(error, ERROR_BAD_REQUEST,
                         "s3_endpoint must be a URL such as https://s3.example.com");
    return read_credentials(s3, error);
}

void s3_close(struct s3 *s3)
{
    g_free(s3->key_id);
    g_free(s3->secret);
    g_free(s3->signing);
    curl_slist_free_all(s3->headers);
}

char *s3_object_url(const struct s3 *s3, const struct remote *object)
{
    const char *endpoint = s3->settings.endpoint, *region = s3->settings.region;
    const char *bucket = strrchr(object->origin, '/') + 1;
    GString *url = g_string_new(NULL);
    if (endpoint)
        g_string_printf(url, "%s%s%s", endpoint, g_str_has_suffix(endpoint, "/") ? "" : "/",
                        bucket);
    else if (strchr(bucket, '.')) /* Amazon's certificate does not cover such a host name. */
        g_string_printf(url, "https://s3.%s.amazonaws.com/%s", region, bucket);
    else
        g_string_printf(url, "https://%s.s3.%s.amazonaws.com", bucket, region);

    /* The signature covers the path with all but the unreserved characters encoded. */
    for (char **segment = object->segments; *segment; segment++)
        g_string_append_uri_escaped(g_string_append_c(url, '/'), *segment, NULL, false);
    return g_string_free(url, false);
}

void s3_sign(const struct s3 *s3, CURL *request)
{
    if (!s3->key_id)
        return;
    curl_easy_setopt(request, CURLOPT_AWS_SIGV4, s3->signing);
    curl_easy_setopt(request, CURLOPT_USERNAME, s3->key_id);
    curl_easy_setopt(request, CURLOPT_PASSWORD, s3->secret);
    curl_easy_setopt(request, CURLOPT_HTTPHEADER, s3->headers);
}
