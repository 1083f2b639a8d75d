/* The segments of a file with fitted tables (T.81 B.2), in the form that libjpeg gives them. */
#pragma once

#include "codec/jpeg/scan.h"
#include "gpu/codec/jpeg/fitted/encoding.h"

/* The Huffman tables of one scan. One that the scan does not use has no codes. */
struct scan_tables {
    struct huffman_spec dc[2], ac[2]; /* For luma, and for chroma. */
};

/* Appends the quantisation tables and the frame's header. */
bool append_frame_header(const struct encoding *encoding, const struct jpeg_scan *frame);

/* Appends the scan's tables and its header. */
bool append_scan_header(const struct encoding *encoding, const struct fitted_scan *scan,
                        const struct scan_tables *tables);
