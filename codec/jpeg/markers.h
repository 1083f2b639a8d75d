/* The markers and segments that a JPEG file is made of (T.81 annex B). */
#pragma once

#include "codec/binary.h"
#include "codec/jpeg/scan.h"

enum marker {
    BASELINE_FRAME = 0xC0,
    EXTENDED_FRAME = 0xC1,
    PROGRESSIVE_FRAME = 0xC2,
    LOSSLESS_FRAME = 0xC3,
    HUFFMAN_TABLES = 0xC4,
    END_OF_IMAGE = 0xD9,
    START_OF_SCAN = 0xDA,
    QUANTIZATION_TABLES = 0xDB,
    RESTART_INTERVAL = 0xDD,
    FIRST_APPLICATION = 0xE0,
    JFIF_APPLICATION = 0xE0,
    ADOBE_APPLICATION = 0xEE,
    LAST_APPLICATION = 0xEF,
    COMMENT = 0xFE,
};

enum {
    TABLE_SLOTS = 4 /* For each kind of table. */
};

/* Such a segment says nothing of how the scans are coded. */
static inline bool marker_is_annotation(int marker)
{
    return marker == COMMENT || (marker >= FIRST_APPLICATION && marker <= LAST_APPLICATION);
}

/* Takes the segment that follows a marker off `rest`. False if it is not all there. */
bool take_segment(struct bytes *rest, struct bytes *segment);

struct huffman_entry {
    bool is_ac;
    int slot;
    struct huffman_spec spec;
};

/* Takes one table off a HUFFMAN_TABLES segment. False if it is malformed. */
bool take_huffman_entry(struct bytes *segment, struct huffman_entry *entry);
