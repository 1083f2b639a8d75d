#include "codec/metadata/metadata.h"

#include <glib.h>

struct bytes *metadata_tag(struct metadata *metadata, size_t index)
{
    struct bytes *const tags[] = {&metadata->exif,    &metadata->xmp,      &metadata->iptc,
                                  &metadata->comment, &metadata->png_text, &metadata->icc};
    return index < COUNT_OF(tags) ? tags[index] : NULL;
}

size_t metadata_file_bytes(struct metadata metadata)
{
    /*
     * PNG holds IPTC in hexadecimal, TIFF the EXIF's directory twice, and JPEG a profile in parts.
     */
    size_t size = 2 * metadata.iptc.size + metadata.exif.size + metadata.icc.size / 100;
    for (size_t i = 0; metadata_tag(&metadata, i); i++)
        size += metadata_tag(&metadata, i)->size;
    return size;
}

void metadata_warn(unsigned kinds, const char *destination, struct warnings *warnings)
{
    static const struct {
        enum metadata_kind kind;
        const char *name;
    } names[] = {
        {METADATA_EXIF, "EXIF"},
        {METADATA_XMP, "XMP"},
        {METADATA_IPTC, "IPTC"},
        {METADATA_COMMENT, "comment"},
        {METADATA_PNG_TEXT, "PNG text"},
        {METADATA_DENSITY, "density"},
        {METADATA_ORIENTATION, "orientation"},
        {METADATA_THUMBNAIL, "thumbnail"},
        {METADATA_MAKER_NOTES, "maker notes"},
        {METADATA_GAIN_MAP, "gain map"},
        {METADATA_ATTACHMENTS, "attached media"},
        {METADATA_EXTENDED_XMP, "extended XMP"},
        {METADATA_PHOTOSHOP, "Photoshop resources"},
        {METADATA_OTHER, "other tags"},
    };
    char list[sizeof *warnings->text] = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (kinds & names[i].kind) {
            g_strlcat(list, list[0] ? ", " : "", sizeof list);
            g_strlcat(list, names[i].name, sizeof list);
        }
    }
    if (list[0])
        warnings_add(warnings, "not carried over to %s: %s", destination, list);
}

void warn_of_lost_metadata(const struct format *format, const struct metadata *metadata,
                           struct warnings *warnings)
{
    const bool exif_has_density =
        format->metadata & METADATA_EXIF && exif_read(metadata->exif).density.x > 0;
    const unsigned kinds = (metadata->exif.size > 0 ? METADATA_EXIF : 0) |
                           (metadata->xmp.size > 0 ? METADATA_XMP : 0) |
                           (metadata->iptc.size > 0 ? METADATA_IPTC : 0) |
                           (metadata->comment.size > 0 ? METADATA_COMMENT : 0) |
                           (metadata->png_text.size > 0 ? METADATA_PNG_TEXT : 0) |
                           (metadata->density.x > 0 && !exif_has_density ? METADATA_DENSITY : 0);
    metadata_warn(kinds & ~format->metadata, format->name, warnings);
}
