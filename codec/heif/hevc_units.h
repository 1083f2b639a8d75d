/* The NAL units of a HEVC picture: those of its `hvcC` box, and then those of its data. */
#pragma once

#include "codec/binary.h"

enum {
    NAL_IDR_W_RADL = 19,
    NAL_IDR_N_LP = 20,
    NAL_LAST_SLICE = 31,
    NAL_SPS = 33,
    NAL_PPS = 34
};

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

static inline int unit_type(struct bytes unit)
{
    return unit.data[0] >> 1 & 63;
}
