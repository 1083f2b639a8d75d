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

/* What a bitstream means if it says nothing of its colours. */
#define UNSPECIFIED_NCLX                                                                           \
    ((struct nclx){.is_stated = true, .primaries = 2, .transfer = 2, .matrix = 2})

/* Where a bitstream has several headers, the sizes are the largest of any. */
struct bitstream {
    int coded_width, coded_height; /* 0 if no header was found. */
    int width, height;             /* Without HEVC's padding. */
    int depth;
    int samples_per_quad; /* In four pixels: 4 for gray, 6 for 4:2:0, 8 for 4:2:2, 12 for 4:4:4. */
    struct nclx nclx;

    /* Of AV1. */
    int frame_count;        /* Hidden ones and layers included. */
    bool copies_frames;     /* Film grain and super-resolution each need a second picture. */
    bool frames_state_size; /* Each may have a size of its own. */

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
/* `config` is the content of the `hvcC` box. */
void hevc_inspect(struct bytes config, struct bytes sample, struct bitstream *bitstream);
