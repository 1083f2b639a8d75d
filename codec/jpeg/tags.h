/* The metadata and the profile in a JPEG's application segments and comments. */
#pragma once

#include "codec/reader.h"

enum {
    MAX_ICC_PARTS = 255
};

/* Where they lie in the file. All zero is none yet. */
struct jpeg_tags {
    struct bytes exif, xmp, iptc, comment;
    struct density density;
    unsigned left_out;
    struct bytes icc_parts[MAX_ICC_PARTS];
    int icc_part_count;
};

/* From the fields of a JFIF segment. */
struct density jfif_density(int unit, unsigned x, unsigned y);

/* Takes any application segment or comment. */
void jpeg_tags_note(struct jpeg_tags *tags, int marker, struct bytes segment);
bool jpeg_tags_keep(const struct jpeg_tags *tags, const struct reading *reading,
                    struct header *header);
