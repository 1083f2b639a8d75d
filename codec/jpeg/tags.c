#include "codec/jpeg/tags.h"

#include "codec/jpeg/markers.h"
#include "codec/metadata/metadata.h"

enum {
    AT_JFIF_UNIT = 7,
    JFIF_INCH = 1,
    JFIF_CENTIMETER = 2,
    EXIF_APPLICATION = FIRST_APPLICATION + 1,
    ICC_APPLICATION = FIRST_APPLICATION + 2,
    PHOTOSHOP_APPLICATION = FIRST_APPLICATION + 13
};

struct density jfif_density(int unit, unsigned x, unsigned y)
{
    return density_of(x, y, unit == JFIF_CENTIMETER ? CENTIMETERS_PER_INCH : unit == JFIF_INCH);
}

static void note_first(struct jpeg_tags *tags, struct bytes *tag, struct bytes content)
{
    if (!tag->data)
        *tag = content;
    else if (content.data)
        tags->left_out |= METADATA_OTHER;
}

/* Returns whether the segment is of a kind that is read. */
static bool note_tag(struct jpeg_tags *tags, int marker, struct bytes segment)
{
    struct bytes content;
    if (marker == COMMENT) {
        note_first(tags, &tags->comment, segment);
    } else if (marker == PHOTOSHOP_APPLICATION) {
        content = bytes_after(segment, LITERAL(PHOTOSHOP_PREFIX));
        note_first(tags, &tags->iptc, photoshop_find_iptc(content, &tags->left_out));
    } else if (marker != EXIF_APPLICATION && marker != ICC_APPLICATION) {
        return false;
    } else if ((content = bytes_after(segment, LITERAL("Exif\0"))).data) {
        /* The prefix's last byte is only padding, and not always zero. */
        note_first(tags, &tags->exif, bytes_from(content, 1));
    } else if ((content = bytes_after(segment, LITERAL(XMP_PREFIX))).data) {
        note_first(tags, &tags->xmp, content);
    } else {
        content = bytes_after(segment, LITERAL("ICC_PROFILE\0"));
        if (content.size <= 2 || content.data[0] == 0)
            return false;
        tags->icc_parts[content.data[0] - 1] = bytes_from(content, 2);
        tags->icc_part_count = max_int(tags->icc_part_count, content.data[0]);
    }
    return true;
}

static enum metadata_kind unread_kind(struct bytes segment)
{
    if (bytes_match(segment, 0, LITERAL("http://ns.adobe.com/xmp/extension/")))
        return METADATA_EXTENDED_XMP;
    if (bytes_match(segment, 0, LITERAL("urn:iso:std:iso:ts:21496")))
        return METADATA_GAIN_MAP;
    return bytes_match(segment, 0, LITERAL("MPF\0")) ? METADATA_ATTACHMENTS : METADATA_OTHER;
}

void jpeg_tags_note(struct jpeg_tags *tags, int marker, struct bytes segment)
{
    const struct bytes jfif = bytes_slice(segment, AT_JFIF_UNIT, 5);
    if (marker == JFIF_APPLICATION && jfif.data && bytes_match(segment, 0, LITERAL("JFIF\0")))
        tags->density =
            jfif_density(jfif.data[0], load_be16(jfif.data + 1), load_be16(jfif.data + 3));
    else if (marker != ADOBE_APPLICATION && !note_tag(tags, marker, segment))
        tags->left_out |= unread_kind(segment);
}

static bool join_icc(const struct jpeg_tags *tags, const struct reading *reading, struct bytes *icc)
{
    *icc = tags->icc_parts[0];
    if (tags->icc_part_count <= 1)
        return true;
    size_t size = 0;
    for (int i = 0; i < tags->icc_part_count; i++) {
        if (!tags->icc_parts[i].data) {
            *icc = BROKEN_ICC;
            return true;
        }
        size += tags->icc_parts[i].size;
    }
    uint8_t *next = pool_alloc_raw(reading->pool, size, reading->error);
    *icc = (struct bytes){next, size};
    for (int i = 0; next && i < tags->icc_part_count; i++)
        next = mempcpy(next, tags->icc_parts[i].data, tags->icc_parts[i].size);
    return next != NULL;
}

bool jpeg_tags_keep(const struct jpeg_tags *tags, const struct reading *reading,
                    struct header *header)
{
    header->exif = tags->exif;
    header->xmp = tags->xmp;
    header->iptc = tags->iptc;
    header->comment = tags->comment;
    header->density = tags->density;
    header->left_out = tags->left_out;
    return join_icc(tags, reading, &header->icc);
}
