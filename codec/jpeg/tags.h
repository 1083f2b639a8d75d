/* The EXIF, XMP and profile in a JPEG's application segments. */
#pragma once

#include "codec/reader.h"

enum {
    MAX_ICC_PARTS = 255
};

/* Where they lie in the file. All zero is none yet. */
struct jpeg_tags {
    struct bytes exif, xmp;
    struct bytes icc_parts[MAX_ICC_PARTS];
    int icc_part_count;
};

/* Takes any application segment, and ignores those that hold no tag. */
void jpeg_tags_note(struct jpeg_tags *tags, int marker, struct bytes segment);
bool jpeg_tags_keep(const struct jpeg_tags *tags, const struct reading *reading,
                    struct header *header);
