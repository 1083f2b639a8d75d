#include "api/encoding.h"

#include <glib.h>
#include <string.h>

static bool is_escape(const char *text)
{
    return text[0] == '%' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2]);
}

/* GLib's decoder refuses the "50%" that people type into a URL, where browsers accept it. */
bool percent_decode(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++, out++) {
        *out = *in;
        if (is_escape(in)) {
            *out = (char)(g_ascii_xdigit_value(in[1]) * 16 + g_ascii_xdigit_value(in[2]));
            in += 2;
        }
        if (*out == '\0')
            return false;
    }
    *out = '\0';
    return true;
}

char *percent_encode_unsafe(const char *text)
{
    GString *encoded = g_string_sized_new(strlen(text));
    for (; *text; text++) {
        if (is_escape(text) || (g_ascii_isgraph(*text) && !strchr("\"%<>\\^`{|}", *text)))
            g_string_append_c(encoded, *text);
        else
            g_string_append_printf(encoded, "%%%02X", (unsigned char)*text);
    }
    return g_string_free(encoded, false);
}

bool base64url_decode(char *text)
{
    g_autoptr(GString) standard = g_string_sized_new(strlen(text) + 3);
    const char *at = text;
    for (; g_ascii_isalnum(*at) || *at == '-' || *at == '_' || *at == '/'; at++)
        if (*at != '/')
            g_string_append_c(standard, *at == '-' ? '+' : *at == '_' ? '/' : *at);
    if (at[strspn(at, "=/")] != '\0' || standard->len % 4 == 1)
        return false;
    g_string_append_len(standard, "==", (gssize)((4 - standard->len % 4) % 4));

    size_t size;
    g_autofree unsigned char *decoded = g_base64_decode(standard->str, &size);
    memcpy(text, decoded, size);
    text[size] = '\0';
    return strlen(text) == size;
}

char *base64url_encode(const void *data, size_t size)
{
    char *text = g_base64_encode(data, size);
    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}
