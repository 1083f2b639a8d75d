#include "api/fetch/sources.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char LOCAL_SCHEME[] = "local://";

static bool add_prefix(struct sources *sources, const char *text, struct error *error)
{
    if (strcmp(text, "*") == 0) {
        sources->any_public = true;
        return true;
    }
    if (g_str_has_prefix(text, LOCAL_SCHEME))
        return error_set(error, ERROR_BAD_REQUEST, "a folder is set with source_root");
    if (strpbrk(text, "*?#"))
        return error_set(error, ERROR_BAD_REQUEST, "a prefix has no wildcard and no query");

    struct remote prefix;
    const bool ok = remote_parse(text, NULL, &prefix, error);
    g_array_append_val(sources->prefixes, prefix);
    return ok;
}

static bool add_prefixes(struct sources *sources, const char *list, struct error *error)
{
    g_auto(GStrv) entries = g_strsplit_set(list ? list : "", ", \t", -1);
    int number = 1;
    for (char **entry = entries; *entry; number += **entry++ != '\0')
        if (**entry && !add_prefix(sources, *entry, error))
            return error_prefix(error,
                                "sources: entry %d is not *, or a prefix such as "
                                "https://example.com/photos/ or s3://bucket/: ",
                                number);
    return true;
}

static bool lists_s3(const struct sources *sources)
{
    for (unsigned i = 0; i < sources->prefixes->len; i++)
        if (!g_array_index(sources->prefixes, struct remote, i).url)
            return true;
    return false;
}

static bool check_access(const char *setting, const char *path, const char *suffix, int mode,
                         struct error *error)
{
    g_autofree char *whole = g_strconcat(path ? path : "", suffix, NULL);
    return !path || access(whole, mode) == 0 ||
           error_set(error, ERROR_BAD_REQUEST, "%s: %s: %s", setting, path, g_strerror(errno));
}

bool sources_open(const struct source_settings *settings, struct sources *sources,
                  struct error *error)
{
    *sources = (struct sources){
        .settings = *settings,
        .root = settings->root ? g_canonicalize_filename(settings->root, NULL) : NULL,
        .prefixes = g_array_new(false, false, sizeof(struct remote)),
    };
    if (settings->base_url && !g_uri_peek_scheme(settings->base_url))
        return error_set(error, ERROR_BAD_REQUEST,
                         "base_url must start with a scheme, as in https://example.com/photos/");
    return check_access("source_root", sources->root, "/", X_OK, error) &&
           check_access("source_ca_file", settings->ca_file, "", R_OK, error) &&
           add_prefixes(sources, settings->prefixes, error) &&
           (!lists_s3(sources) || s3_open(&settings->s3, &sources->s3, error));
}

void sources_close(struct sources *sources)
{
    for (unsigned i = 0; i < sources->prefixes->len; i++)
        remote_clear(&g_array_index(sources->prefixes, struct remote, i));
    g_array_unref(sources->prefixes);
    g_free(sources->root);
    s3_close(&sources->s3);
}

const char *path_beneath(const char *path, const char *folder)
{
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static bool keep_strings(const char *target, const char *name, struct pool *pool,
                         struct location *location, struct error *error)
{
    location->target = pool_copy(pool, target, strlen(target), error);
    location->name = pool_copy(pool, name, strlen(name), error);
    return location->target && location->name;
}

/* This only resolves dots. Links are checked when the file is opened. */
static bool locate_file(const struct sources *sources, const char *path, struct pool *pool,
                        struct location *location, struct error *error)
{
    if (!sources->root)
        return error_set(error, ERROR_FORBIDDEN, "it is local, and source_root is not set");
    if (*path++ != '/')
        return error_set(error, ERROR_BAD_REQUEST, "it needs three slashes: local:///PATH");

    /* A fourth slash may begin the file's absolute path, as Supabase sends it. */
    const char *absolute = path_beneath(path, sources->root);
    g_autofree char *joined = g_build_filename(sources->root, absolute ? absolute : path, NULL);
    g_autofree char *whole = g_canonicalize_filename(joined, NULL);
    const char *relative = path_beneath(whole, sources->root);
    if (!relative)
        return error_set(error, ERROR_FORBIDDEN, "its path is not inside source_root");
    *location = (struct location){.kind = LOCATION_FILE};
    return keep_strings(relative, strrchr(whole, '/') + 1, pool, location, error);
}

static bool is_listed(const struct sources *sources, const struct remote *remote)
{
    for (unsigned i = 0; i < sources->prefixes->len; i++)
        if (remote_is_under(remote, &g_array_index(sources->prefixes, struct remote, i)))
            return true;
    return false;
}

static bool admit(const struct sources *sources, const struct remote *remote, struct pool *pool,
                  struct location *location, struct error *error)
{
    const bool listed = is_listed(sources, remote);
    if (!listed && !(remote->url && sources->any_public))
        return error_set(error, ERROR_FORBIDDEN, "it lies under none of the prefixes in sources");

    const unsigned count = g_strv_length(remote->segments);
    const char *name = count ? remote->segments[count - 1] : "";
    if (!remote->url && (*name == '\0' || strcmp(name, ".") == 0))
        return error_set(error, ERROR_BAD_REQUEST, "it names no object");

    g_autofree char *object_url = remote->url ? NULL : s3_object_url(&sources->s3, remote);
    *location = (struct location){.kind = remote->url ? LOCATION_HTTP : LOCATION_S3,
                                  .public_only = !listed};
    return keep_strings(remote->url ? remote->url : object_url, name, pool, location, error);
}

static bool locate_remote(const struct sources *sources, const char *text, const char *base,
                          struct pool *pool, struct location *location, struct error *error)
{
    struct remote remote;
    const bool ok =
        remote_parse(text, base, &remote, error) && admit(sources, &remote, pool, location, error);
    remote_clear(&remote);
    return ok;
}

static bool has_scheme(const char *source)
{
    const size_t length = strspn(source, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+.-");
    return length > 0 && g_str_has_prefix(source + length, "://");
}

bool sources_locate(const struct sources *sources, const char *source, struct pool *pool,
                    struct location *location, struct error *error)
{
    const char *base = has_scheme(source) ? "" : sources->settings.base_url;
    if (!base)
        return error_set(error, ERROR_BAD_REQUEST,
                         "the source has no scheme, such as https:// or local://, and base_url is "
                         "not set");

    const bool doubles_slash = g_str_has_suffix(base, "/") && *source == '/';
    g_autofree char *whole = g_strconcat(base, source + doubles_slash, NULL);
    const bool ok = g_ascii_strncasecmp(whole, LOCAL_SCHEME, strlen(LOCAL_SCHEME)) == 0
                        ? locate_file(sources, whole + strlen(LOCAL_SCHEME), pool, location, error)
                        : locate_remote(sources, whole, NULL, pool, location, error);
    return ok || error_prefix(error, "the source is refused: ");
}

bool sources_follow(const struct sources *sources, const char *redirect, struct pool *pool,
                    struct location *location, struct error *error)
{
    if (locate_remote(sources, redirect, location->target, pool, location, error))
        return true;
    if (error->code == ERROR_BAD_REQUEST)
        error->code = ERROR_SOURCE_FAILED;
    return error_prefix(error, "the source's redirect is refused: ");
}
