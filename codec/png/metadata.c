/* The chunks that hold an output's metadata. */
#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "codec/png/chunks.h"
#include "codec/png/deflate.h"
#include "codec/png/write.h"
#include "codec/reader.h"

enum {
    PROFILE_LEVEL = 6,
    HEX_LINE_BYTES = 36
};

static bool append(const struct encoding *encoding, const char *type, struct bytes prefix,
                   struct bytes content)
{
    return content.size == 0 || chunk_append(encoding->out, type, prefix, content, encoding->error);
}

static bool append_profile(const struct encoding *encoding, struct bytes icc)
{
    if (icc.size == 0)
        return true;
    size_t size = 0;
    uint8_t *packed = deflate_with_matches(icc, PROFILE_LEVEL, &size);
    const bool ok =
        packed ? append(encoding, "iCCP", LITERAL("ICC profile\0\0"), (struct bytes){packed, size})
               : error_no_memory(encoding->error);
    free(packed);
    return ok;
}

static bool append_density(const struct encoding *encoding, struct density density)
{
    uint8_t content[9] = {[8] = PNG_UNIT_METER};
    store_be32(content, (uint32_t)lround(density.x / METERS_PER_INCH));
    store_be32(content + 4, (uint32_t)lround(density.y / METERS_PER_INCH));
    return density.x == 0 ||
           append(encoding, "pHYs", (struct bytes){0}, (struct bytes){content, sizeof content});
}

/* PNG has no chunk for it. ImageMagick and ExifTool read and write it as text in hexadecimal. */
static bool append_iptc(const struct encoding *encoding, struct bytes iptc)
{
    if (iptc.size == 0)
        return true;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "\niptc\n%8zu", iptc.size);
    for (size_t i = 0; i < iptc.size; i++) {
        if (i % HEX_LINE_BYTES == 0)
            g_string_append_c(text, '\n');
        g_string_append_c(text, "0123456789abcdef"[iptc.data[i] >> 4]);
        g_string_append_c(text, "0123456789abcdef"[iptc.data[i] & 15]);
    }
    g_string_append_c(text, '\n');
    const bool ok = append(encoding, "tEXt", LITERAL("Raw profile type iptc\0"),
                           (struct bytes){(const uint8_t *)text->str, text->len});
    g_string_free(text, TRUE);
    return ok;
}

/* tEXt is Latin-1, and iTXt is UTF-8. Neither may hold a NUL. */
static bool append_comment(const struct encoding *encoding, struct bytes comment)
{
    if (comment.size == 0)
        return true;
    comment.size = strnlen((const char *)comment.data, comment.size);
    return g_utf8_validate_len((const char *)comment.data, comment.size, NULL)
               ? append(encoding, "iTXt", LITERAL("Comment\0\0\0\0\0"), comment)
               : append(encoding, "tEXt", LITERAL("Comment\0"), comment);
}

bool png_append_metadata(const struct encoding *encoding)
{
    const struct metadata *kept = &encoding->metadata;
    return append_profile(encoding, kept->icc) && append_density(encoding, kept->density) &&
           append(encoding, "eXIf", (struct bytes){0}, kept->exif) &&
           append(encoding, "iTXt", PNG_XMP_PREFIX, kept->xmp) &&
           append_iptc(encoding, kept->iptc) && append_comment(encoding, kept->comment) &&
           buffer_append(encoding->out, kept->png_text.data, kept->png_text.size, encoding->error);
}
