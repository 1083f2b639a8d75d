/* XMP is XML, but what no longer holds for a new image can be edited as text. */
#include <glib.h>
#include <string.h>

#include "codec/metadata/metadata.h"

#define WHITE_SPACE " \t\r\n"

enum {
    MAX_NAME = 80
};

/* The kind of an unwanted property whose name starts `text`, or 0. */
static unsigned unwanted_kind(const char *text)
{
    static const struct {
        const char *prefix;
        enum metadata_kind kind;
    } unwanted[] = {
        {"xmp:Thumbnails", METADATA_THUMBNAIL},
        {"xap:Thumbnails", METADATA_THUMBNAIL},
        {"xmpGImg:image", METADATA_THUMBNAIL},
        {"hdrgm:", METADATA_GAIN_MAP},
        {"xmlns:hdrgm", METADATA_GAIN_MAP},
        {"HDRGainMap:", METADATA_GAIN_MAP},
        {"xmlns:HDRGainMap", METADATA_GAIN_MAP},
        {"Container:Directory", METADATA_ATTACHMENTS},
        {"GContainer:Directory", METADATA_ATTACHMENTS},
        {"GCamera:MotionPhoto", METADATA_ATTACHMENTS},
        {"GCamera:MicroVideo", METADATA_ATTACHMENTS},
        {"Camera:MotionPhoto", METADATA_ATTACHMENTS},
        {"GImage:", METADATA_ATTACHMENTS},
        {"GDepth:", METADATA_ATTACHMENTS},
        {"xmpNote:HasExtendedXMP", METADATA_EXTENDED_XMP},
    };
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        if (*text == *unwanted[i].prefix &&
            strncmp(text, unwanted[i].prefix, strlen(unwanted[i].prefix)) == 0)
            return unwanted[i].kind;
    return 0;
}

static const char *skip_past(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : strchr(text, '\0');
}

/* What follows the element or the attribute with that name. NULL if the name starts neither. */
static const char *skip_property(const char *name, bool is_element)
{
    const size_t length = strcspn(name, WHITE_SPACE "=/>");
    const char *rest = name + length;
    if (is_element) {
        char closing[MAX_NAME];
        g_snprintf(closing, sizeof closing, "</%.*s", (int)min_size(length, MAX_NAME), name);
        rest = skip_past(rest, ">");
        return rest[-2] == '/' ? rest : skip_past(skip_past(rest, closing), ">");
    }
    rest += strspn(rest, WHITE_SPACE "=");
    return *rest == '"' || *rest == '\'' ? skip_past(rest + 1, (char[]){*rest, '\0'}) : NULL;
}

static void remove_unwanted(char *text, unsigned *left_out)
{
    char *kept = text;
    for (const char *at = text; *at;) {
        const unsigned kind = *at == '<' || g_ascii_isspace(*at) ? unwanted_kind(at + 1) : 0;
        const char *rest = kind ? skip_property(at + 1, *at == '<') : NULL;
        if (rest) {
            *left_out |= kind;
            at = rest;
        } else {
            *kept++ = *at++;
        }
    }
    *kept = '\0';
}

bool xmp_for_output(struct bytes xmp, struct carrier *carrier, struct bytes *copy)
{
    *copy = (struct bytes){0};
    if (xmp.size == 0)
        return true;
    char *text = pool_copy(carrier->pool, xmp.data, xmp.size, carrier->error);
    if (!text)
        return false;

    remove_unwanted(text, &carrier->left_out);
    for (char *at = text; (at = strstr(at, ":Orientation"));) {
        at += strlen(":Orientation");
        at += strspn(at, "=>\"'" WHITE_SPACE);
        if (g_ascii_isdigit(*at))
            *at = '1';
    }
    *copy = (struct bytes){(const uint8_t *)text, strlen(text)};
    return true;
}
