/*
 * Reads HEVC's parameter sets and slice headers. A "plain" one is sound to its last bit, and uses
 * nothing that a struct hevc_parameters cannot say.
 */
#pragma once

#include "codec/heif/bitstream.h"
#include "codec/heif/hevc_parameters.h"

struct hevc_sets {
    struct bitstream summary; /* Of any SPS, plain or not. */
    bool is_plain;
    int sps_id, pps_id; /* The latter is -1 until a PPS is added. */
    int left, top;      /* The padding before the picture, in pixels. */
    struct hevc_parameters parameters;
};

struct hevc_sets hevc_read_sps(struct bytes unit);
void hevc_add_pps(struct bytes unit, struct hevc_sets *sets);

/* Only the first slice of a picture can be plain. */
bool hevc_slice_is_plain(struct bytes unit, const struct hevc_sets *sets);
