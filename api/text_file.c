#include "api/text_file.h"

#include <errno.h>
#include <glib.h>

char *text_file_read(const char *path, struct error *error)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    g_autofree char *text = NULL;
    size_t size;
    const char *end;

    if (!g_file_get_contents(path, &text, &size, NULL)) {
        error_set(error, ERROR_BAD_REQUEST, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (!g_utf8_validate_len(text, size, &end)) {
        error_set(error, ERROR_BAD_REQUEST, "%s is not UTF-8 text at byte %td; save it as UTF-8",
                  path, end - text + 1);
        return NULL;
    }
    return g_strdup(g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + sizeof BYTE_ORDER_MARK - 1
                                                            : text);
}
