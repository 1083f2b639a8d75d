#include "api/url/site.h"

#include <string.h>
#include <sys/stat.h>

#include "api/encoding.h"
#include "api/http/text_file.h"
#include "api/url/translate.h"
#include "codec/sniff.h"
#include "config.h"

static void add_to_validators(struct site *site, const char *path, const void *data, size_t size)
{
    struct stat status;
    g_checksum_update(site->fingerprint, data, (gssize)size);
    if (stat(path, &status) == 0)
        site->modified_at = MAX(site->modified_at, status.st_mtime);
}

/* Translates each preset once, so that a wrong one stops the start instead of failing requests. */
static bool check_presets(GHashTable *presets, struct error *error)
{
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(presets, NULL);
    bool ok = true;
    for (const char **name = names; ok && *name; name++) {
        struct pool pool = {0};
        struct request request = {.output_count = 0};
        struct url_options options = {.pool = &pool, .presets = presets};
        struct request_reader reader = {
            .fields = &(struct fields){0}, .pool = &pool, .request = &request};
        ok = (url_options_apply_preset(&options, *name, error) &&
              url_translate(&options, &reader, error)) ||
             error_prefix(error, "%s: ", *name);
        pool_free(&pool);
    }
    return ok;
}

static bool read_presets(struct site *site, const char *path, struct error *error)
{
    g_autofree char *text = text_file_read(path, error);
    if (!text)
        return false;
    add_to_validators(site, path, text, strlen(text));

    struct text_lines lines = {.rest = text};
    for (char *line; (line = text_next_line(&lines));) {
        const char *name = g_strstrip(strsep(&line, "="));
        if (!line || *name == '\0' || strpbrk(name, ":/"))
            return error_set(
                error, ERROR_BAD_REQUEST,
                "%s, line %d: it must be NAME=OPTIONS, such as icon=rs:fill:64:64/q:70", path,
                lines.number);
        if (!g_hash_table_insert(site->presets, g_strdup(name), g_strdup(g_strstrip(line))))
            return error_set(error, ERROR_BAD_REQUEST, "%s, line %d: '%s' is defined twice", path,
                             lines.number, name);
    }
    return check_presets(site->presets, error);
}

static bool read_watermark(struct site *site, const char *path, struct error *error)
{
    char *data;
    size_t size;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &data, &size, &failure))
        return error_set(error, ERROR_BAD_REQUEST, "%s", failure->message);
    site->watermark = (struct buffer){(uint8_t *)data, size, size};
    add_to_validators(site, path, data, size);

    const struct format *format;
    return sniff_format((struct bytes){site->watermark.data, size}, &format, error);
}

static bool open_keys(const struct site_settings *settings, struct site *site, struct error *error)
{
    if (settings->signing == SIGNING_NONE)
        return true;
    if (!settings->key_file)
        return error_set(error, ERROR_BAD_REQUEST,
                         "a source is set, so set url_key_file too; or url_signing=none, to let "
                         "every client make its own URLs");
    site->keys = secrets_open(&url_key_kind, settings->key_file, error);
    return site->keys != NULL;
}

bool site_open(const struct site_settings *settings, struct site **opened, struct error *error)
{
    *opened = NULL;
    if (!settings->sources.root && !settings->sources.prefixes)
        return !settings->sources.base_url ||
               error_set(error, ERROR_BAD_REQUEST,
                         "base_url allows nothing by itself; list it in sources too");

    struct site *site = *opened = g_new(struct site, 1);
    *site = (struct site){
        .presets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .cache_max_age = settings->cache_max_age,
        .fingerprint = g_checksum_new(G_CHECKSUM_SHA256),
    };
    g_checksum_update(site->fingerprint, (const uint8_t *)PACKAGE_VERSION, -1);
    if (!sources_open(&settings->sources, &site->sources, error) ||
        !open_keys(settings, site, error))
        return false;
    if (settings->presets_file && !read_presets(site, settings->presets_file, error))
        return error_prefix(error, "presets: ");
    return !settings->watermark_file || read_watermark(site, settings->watermark_file, error) ||
           error_prefix(error, "watermark: ");
}

void site_close(struct site *site)
{
    if (!site)
        return;
    sources_close(&site->sources);
    secrets_close(site->keys);
    g_hash_table_unref(site->presets);
    buffer_free(&site->watermark);
    g_checksum_free(site->fingerprint);
    g_free(site);
}

bool site_start(struct site *site, struct error *error)
{
    if (site)
        site->fetcher = fetcher_start(&site->sources, error);
    return !site || site->fetcher;
}

void site_stop(struct site *site)
{
    if (site)
        fetcher_stop(g_steal_pointer(&site->fetcher));
}

char *site_sign(const struct site_settings *settings, const char *path, struct error *error)
{
    if (!settings->key_file) {
        error_set(error, ERROR_BAD_REQUEST, "--sign needs url_key_file");
        return NULL;
    }
    struct secrets *keys = secrets_open(&url_key_kind, settings->key_file, error);
    if (!keys)
        return NULL;

    /* Signed as a browser will send it. A ? or a # would end the path there. */
    g_autofree char *encoded = percent_encode_unsafe(path + (*path == '/'));
    g_autoptr(GString) sent = g_string_append(g_string_new("/"), encoded);
    g_string_replace(sent, "?", "%3F", 0);
    g_string_replace(sent, "#", "%23", 0);
    g_autofree char *signature = signature_make(keys, sent->str);
    secrets_close(keys);
    return g_strconcat(URL_PREFIX, signature, sent->str, NULL);
}
