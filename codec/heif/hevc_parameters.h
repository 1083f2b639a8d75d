/*
 * As much of a HEVC picture's parameter sets (ITU-T H.265, 7.4.3) as a decoder needs for the kind
 * that cameras write: an IDR picture of 8-bit 4:2:0, without PCM, tiles or extensions.
 */
#pragma once

#include "image/portable.h"

enum {
    SCALING_SIZES = 4, /* From 4x4 to 32x32. */
    SCALING_MATRICES = 6
};

/* In the order in which they are coded. Only the first three of a size serve intra blocks. */
struct scaling_lists {
    uint8_t factors[SCALING_SIZES][SCALING_MATRICES][64];
    uint8_t dc[SCALING_SIZES][SCALING_MATRICES];
};

/* Flags and not bools, because a helper could send a bool that is neither true nor false. */
enum hevc_tool {
    TOOL_SCALING_LISTS = 1 << 0,
    TOOL_SAO = 1 << 1,
    TOOL_STRONG_INTRA_SMOOTHING = 1 << 2,
    TOOL_DEPENDENT_SLICES = 1 << 3,
    TOOL_OUTPUT_FLAG = 1 << 4,
    TOOL_SIGN_HIDING = 1 << 5,
    TOOL_CONSTRAINED_INTRA = 1 << 6,
    TOOL_TRANSFORM_SKIP = 1 << 7,
    TOOL_QP_DELTA = 1 << 8,
    TOOL_SLICE_CHROMA_QP = 1 << 9,
    TOOL_TRANSQUANT_BYPASS = 1 << 10,
    TOOL_WAVEFRONT = 1 << 11,
    TOOL_FILTER_ACROSS_SLICES = 1 << 12,
    TOOL_DEBLOCKING_OVERRIDE = 1 << 13,
    TOOL_NO_DEBLOCKING = 1 << 14,
    TOOL_SLICE_HEADER_EXTENSION = 1 << 15
};

struct hevc_parameters {
    int width, height; /* With the padding. */
    int log2_min_coding_block, log2_tree_block;
    int log2_min_transform, log2_max_transform, transform_depth;
    int init_qp, qp_delta_depth, cb_qp_offset, cr_qp_offset;
    int beta_offset, tc_offset; /* Both halved. */
    int extra_slice_header_bits;
    unsigned tools;
    struct scaling_lists scaling;
};

enum {
    MAX_QP = 51,
    MAX_CHROMA_QP_OFFSET = 12,
    MAX_FILTER_OFFSET = 6,
    MAX_HEVC_SIDE = 16888 /* At the highest level. */
};

static inline bool is_within(int value, int least, int most)
{
    return value >= least && value <= most;
}

/* Whether every value is in the range that the standard gives it. */
bool hevc_parameters_conform(const struct hevc_parameters *parameters);
