/* What AV1 and HEVC bitstreams declare about themselves, read without a decoder. */
#pragma once

#include "codec/binary.h"

enum coding {
    CODING_AV1,
    CODING_HEVC
};

/* How samples stand for colours, by the code points of ITU-T H.273. */
struct nclx {
    bool is_stated;
    bool full_range;
    uint16_t primaries, transfer, matrix;
};

/* Where a bitstream has several headers, the sizes are the largest of any. */
struct bitstream {
    int coded_width, coded_height; /* 0 if no header was found. */
    int width, height;             /* Without HEVC's padding. */
    int depth;
    int samples_per_quad; /* In four pixels: 4 for gray, 6 for 4:2:0, 8 for 4:2:2, 12 for 4:4:4. */

    /* Of AV1. */
    int frame_count;        /* Hidden ones and layers included. */
    bool copies_frames;     /* Film grain and super-resolution each need a second picture. */
    bool frames_state_size; /* Each may have a size of its own. */
    struct nclx nclx;

    /* Of HEVC. */
    size_t size, unit_count, pps_count;
};

/* What that many of its pixels take, once decoded. */
static inline size_t bitstream_picture_bytes(const struct bitstream *bitstream, size_t pixels)
{
    return pixels * (size_t)bitstream->samples_per_quad / (bitstream->depth > 8 ? 2 : 4);
}

/* Adds what one temporal unit declares. */
void av1_inspect(struct bytes sample, struct bitstream *bitstream);

/* The NAL units of a HEVC picture: those of its `hvcC` box, and then those of its data. */
struct hevc_units {
    struct bytes config, data;
    size_t length_size;
    uint64_t lists_left, left_in_list;
    bool in_picture;
    bool is_broken; /* A unit was longer than what holds it. */
};

struct hevc_units hevc_units_of(struct bytes config, struct bytes data);
/* Gives only the parameter sets and slices of the base layer's first picture. */
bool hevc_next_unit(struct hevc_units *units, struct bytes *unit);
void hevc_inspect(struct hevc_units units, struct bitstream *bitstream);
