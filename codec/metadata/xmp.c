/* XMP is XML, but its thumbnails and its orientation can be edited as text. */
#include <glib.h>
#include <string.h>

#include "codec/metadata/metadata.h"

bool xmp_for_output(struct bytes xmp, struct pool *pool, struct bytes *copy, struct error *error)
{
    /* How each starts and ends, as an element or as an attribute. */
    static const char *const unwanted[][2] = {
        {"<xmp:Thumbnails", "</xmp:Thumbnails>"}, {"<xap:Thumbnails", "</xap:Thumbnails>"},
        {"<xmpGImg:image", "</xmpGImg:image>"},   {"xmpGImg:image=\"", "\""},
        {"<GImage:Data", "</GImage:Data>"},       {"GImage:Data=\"", "\""},
    };
    *copy = (struct bytes){0};
    if (xmp.size == 0)
        return true;
    char *text = pool_copy(pool, xmp.data, xmp.size, error);
    if (!text)
        return false;

    for (size_t i = 0; i < COUNT_OF(unwanted); i++) {
        char *kept = strstr(text, unwanted[i][0]);
        for (const char *start = kept; start;) {
            const char *end = strstr(start + strlen(unwanted[i][0]), unwanted[i][1]);
            const char *rest = end ? end + strlen(unwanted[i][1]) : "";
            start = strstr(rest, unwanted[i][0]);
            const size_t length = start ? (size_t)(start - rest) : strlen(rest) + 1;
            kept = (char *)memmove(kept, rest, length) + length;
        }
    }
    for (char *at = text; (at = strstr(at, ":Orientation"));) {
        at += strlen(":Orientation");
        at += strspn(at, "=>\"' \t\r\n");
        if (g_ascii_isdigit(*at))
            *at = '1';
    }
    *copy = (struct bytes){(const uint8_t *)text, strlen(text)};
    return true;
}
