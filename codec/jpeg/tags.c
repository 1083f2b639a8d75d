#include "codec/jpeg/tags.h"

#include "codec/jpeg/markers.h"
#include "codec/metadata/metadata.h"

void jpeg_tags_note(struct jpeg_tags *tags, int marker, struct bytes segment)
{
    if (marker != FIRST_APPLICATION + 1 && marker != FIRST_APPLICATION + 2)
        return;
    if (!tags->exif.data) /* The prefix's last byte is only padding, and not always zero. */
        tags->exif = bytes_from(bytes_after(segment, LITERAL("Exif\0")), 1);
    if (!tags->xmp.data)
        tags->xmp = bytes_after(segment, LITERAL(XMP_PREFIX));
    const struct bytes icc = bytes_after(segment, LITERAL("ICC_PROFILE\0"));
    if (icc.size > 2 && icc.data[0] > 0) {
        tags->icc_parts[icc.data[0] - 1] = bytes_from(icc, 2);
        tags->icc_part_count = max_int(tags->icc_part_count, icc.data[0]);
    }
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
    return join_icc(tags, reading, &header->icc);
}
