#include "codec/png/text.h"

#include "codec/png/chunks.h"

/* METADATA_PNG_TEXT, another kind that is left out, or 0 for what is read elsewhere. */
static unsigned chunk_kind(struct chunk chunk)
{
    if (type_in(chunk.type, "IDATPLTEtRNSacTLfcTLfdATeXIfpHYstIME"
                            "iCCPcICPsRGBgAMAcHRMmDCVcLLIsBITbKGDhISTsPLT") ||
        (chunk_is(chunk, "iTXt") && bytes_match(chunk.content, 0, LITERAL("XML:com.adobe.xmp\0"))))
        return 0;
    if (!type_in(chunk.type, "tEXtzTXtiTXt") || !chunk_is_sound(chunk))
        return METADATA_OTHER;
    /* ImageMagick wraps tags so. Any but IPTC may hold an orientation, a preview or a profile. */
    const struct bytes wrapped = bytes_after(chunk.content, LITERAL("Raw profile type "));
    if (!wrapped.data || bytes_match(wrapped, 0, LITERAL("iptc\0")))
        return METADATA_PNG_TEXT;
    return bytes_match(wrapped, 0, LITERAL("exif\0"))  ? METADATA_EXIF
           : bytes_match(wrapped, 0, LITERAL("xmp\0")) ? METADATA_XMP
                                                       : METADATA_OTHER;
}

/* Returns their size, and copies them unless `to` is NULL. */
static size_t gather(struct bytes file, uint8_t *to, unsigned *left_out)
{
    size_t size = 0;
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        const unsigned kind = chunk_kind(chunk);
        const size_t whole = chunk.content.size + PNG_CHUNK_OVERHEAD;
        if (kind != METADATA_PNG_TEXT || size + whole > MAX_TAG_BYTES) {
            *left_out |= kind;
            continue;
        }
        if (to)
            memcpy(to + size, chunk.type - 4, whole);
        size += whole;
    }
    return size;
}

bool png_keep_text(const struct reading *reading, struct header *header)
{
    const size_t size = gather(reading->file, NULL, &header->left_out);
    if (size == 0)
        return true;
    uint8_t *text = pool_alloc_raw(reading->pool, size, reading->error);
    if (text)
        header->png_text = (struct bytes){text, gather(reading->file, text, &header->left_out)};
    return text != NULL;
}
