#include "api/url/path.h"

#include <string.h>

#include "api/encoding.h"

static const char PLAIN[] = "plain/";

/* Only letters and digits make an extension, so that photo@2x.png can be a plain source. */
static void cut_extension(char *source, char separator, struct url_options *options)
{
    char *mark = strrchr(source, separator);
    if (!mark || mark[1 + strspn(mark + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS)] != '\0')
        return;
    *mark = '\0';
    if (mark[1] != '\0')
        options->values[URL_FORMAT] = (struct value){.given = true, .text = mark + 1};
}

static const char *read_source(char *text, struct url_options *options, struct error *error)
{
    const bool plain = g_str_has_prefix(text, PLAIN);
    char *source = text + (plain ? strlen(PLAIN) : 0);
    cut_extension(source, plain ? '@' : '.', options);
    if (g_str_has_prefix(text, "enc/"))
        error_set(error, ERROR_BAD_REQUEST, "encrypted sources are not supported");
    else if (plain && !percent_decode(source))
        error_set(error, ERROR_BAD_REQUEST, "the source holds a NUL byte (%%00)");
    else if (!plain && !(base64url_decode(source) && g_utf8_validate(source, -1, NULL)))
        error_set(error, ERROR_BAD_REQUEST,
                  "the source is not text in base64url; put plain/ before one that is not encoded");
    else if (*source == '\0')
        error_set(error, ERROR_BAD_REQUEST, "the source is empty");
    else
        return source;
    return NULL;
}

static bool is_scheme(const char *segment)
{
    static const char *const schemes[] = {"http:", "https:", "local:", "s3:", NULL};
    return g_strv_contains(schemes, segment);
}

const char *url_path_read(const char *path, struct url_options *options, struct error *error)
{
    if (strlen(path) > MAX_URL_PATH) {
        error_set(error, ERROR_BAD_REQUEST, "the URL's path is over %d bytes", MAX_URL_PATH);
        return NULL;
    }
    char *rest = pool_copy(options->pool, path, strlen(path), error);
    if (!rest || (options->presets && g_hash_table_contains(options->presets, "default") &&
                  !url_options_apply_preset(options, "default", error)))
        return NULL;

    /* The source starts at the first segment that has no colon. */
    while (rest && (*rest == '/' || rest[strcspn(rest, ":/")] == ':')) {
        char *option = strsep(&rest, "/");
        if (is_scheme(option)) {
            error_set(error, ERROR_BAD_REQUEST,
                      "put plain/ before a source that is not in base64url");
            return NULL;
        }
        if (*option && !url_options_read(options, option, error))
            return NULL;
    }
    if (rest)
        return read_source(rest, options, error);
    error_set(error, ERROR_BAD_REQUEST, "the URL has no source after its options");
    return NULL;
}
