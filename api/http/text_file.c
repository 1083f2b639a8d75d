#include "api/http/text_file.h"

#include <glib.h>
#include <string.h>

char *text_file_read(const char *path, struct error *error)
{
    g_autofree char *text = NULL;
    size_t size;
    const char *end;
    g_autoptr(GError) failure = NULL;

    if (!g_file_get_contents(path, &text, &size, &failure)) {
        error_set(error, ERROR_BAD_REQUEST, "%s", failure->message);
        return NULL;
    }
    if (!g_utf8_validate_len(text, size, &end)) {
        error_set(error, ERROR_BAD_REQUEST, "%s is not UTF-8 text at byte %td; save it as UTF-8",
                  path, end - text + 1);
        return NULL;
    }

    GString *plain = g_string_new(text);
    g_string_replace(plain, "\ufeff", "", 0);
    g_string_replace(plain, "\r\n", "\n", 0);
    g_string_replace(plain, "\u00a0", " ", 0);
    return g_strdelimit(g_string_free(plain, false), "\r", '\n');
}

char *text_next_line(struct text_lines *lines)
{
    while (lines->rest) {
        char *line = g_strstrip(strsep(&lines->rest, "\n"));
        lines->number++;
        if (*line != '\0' && *line != '#')
            return line;
    }
    return NULL;
}
