#include "codec/heif/hevc_parameters.h"

static bool blocks_conform(const struct hevc_parameters *set)
{
    return is_within(set->log2_tree_block, 4, 6) &&
           is_within(set->log2_min_coding_block, 3, set->log2_tree_block) &&
           is_within(set->log2_min_transform, 2, set->log2_min_coding_block - 1) &&
           is_within(set->log2_max_transform, set->log2_min_transform,
                     min_int(set->log2_tree_block, 5)) &&
           is_within(set->transform_depth, 0, set->log2_tree_block - set->log2_min_transform) &&
           is_within(set->qp_delta_depth, 0, set->log2_tree_block - set->log2_min_coding_block);
}

static bool side_conforms(const struct hevc_parameters *set, int side)
{
    return is_within(side, 1, MAX_HEVC_SIDE) && side % (1 << set->log2_min_coding_block) == 0;
}

bool hevc_parameters_conform(const struct hevc_parameters *parameters)
{
    return blocks_conform(parameters) && side_conforms(parameters, parameters->width) &&
           side_conforms(parameters, parameters->height) &&
           is_within(parameters->init_qp, 0, MAX_QP) &&
           is_within(parameters->cb_qp_offset, -MAX_CHROMA_QP_OFFSET, MAX_CHROMA_QP_OFFSET) &&
           is_within(parameters->cr_qp_offset, -MAX_CHROMA_QP_OFFSET, MAX_CHROMA_QP_OFFSET) &&
           is_within(parameters->beta_offset, -MAX_FILTER_OFFSET, MAX_FILTER_OFFSET) &&
           is_within(parameters->tc_offset, -MAX_FILTER_OFFSET, MAX_FILTER_OFFSET) &&
           is_within(parameters->extra_slice_header_bits, 0, 2);
}
