#include "gpu/codec/heif/picture.h"

#include <string.h>

static void copy_scaling_lists(const struct scaling_lists *lists, CUVIDHEVCPICPARAMS *hevc)
{
    for (int i = 0; i < SCALING_MATRICES; i++) {
        memcpy(hevc->ScalingList4x4[i], lists->factors[0][i], sizeof hevc->ScalingList4x4[i]);
        memcpy(hevc->ScalingList8x8[i], lists->factors[1][i], sizeof hevc->ScalingList8x8[i]);
        memcpy(hevc->ScalingList16x16[i], lists->factors[2][i], sizeof hevc->ScalingList16x16[i]);
        hevc->ScalingListDCCoeff16x16[i] = lists->dc[2][i];
    }
    for (int i = 0; i < 2; i++) { /* Chroma has no blocks of 32x32. */
        memcpy(hevc->ScalingList32x32[i], lists->factors[3][3 * i],
               sizeof hevc->ScalingList32x32[i]);
        hevc->ScalingListDCCoeff32x32[i] = lists->dc[3][3 * i];
    }
}

/* What concerns only predicted pictures stays zero. */
static CUVIDHEVCPICPARAMS describe_sets(const struct hevc_parameters *set)
{
    const unsigned tools = set->tools;
    return (CUVIDHEVCPICPARAMS){
        .IrapPicFlag = 1,
        .IdrPicFlag = 1,
        .pic_width_in_luma_samples = set->width,
        .pic_height_in_luma_samples = set->height,
        .log2_min_luma_coding_block_size_minus3 = set->log2_min_coding_block - 3,
        .log2_diff_max_min_luma_coding_block_size =
            set->log2_tree_block - set->log2_min_coding_block,
        .log2_min_transform_block_size_minus2 = set->log2_min_transform - 2,
        .log2_diff_max_min_transform_block_size = set->log2_max_transform - set->log2_min_transform,
        .max_transform_hierarchy_depth_intra = set->transform_depth,
        .init_qp_minus26 = (signed char)(set->init_qp - 26),
        .diff_cu_qp_delta_depth = set->qp_delta_depth,
        .pps_cb_qp_offset = (signed char)set->cb_qp_offset,
        .pps_cr_qp_offset = (signed char)set->cr_qp_offset,
        .pps_beta_offset_div2 = (signed char)set->beta_offset,
        .pps_tc_offset_div2 = (signed char)set->tc_offset,
        .num_extra_slice_header_bits = set->extra_slice_header_bits,

        .scaling_list_enable_flag = !!(tools & TOOL_SCALING_LISTS),
        .sample_adaptive_offset_enabled_flag = !!(tools & TOOL_SAO),
        .strong_intra_smoothing_enabled_flag = !!(tools & TOOL_STRONG_INTRA_SMOOTHING),
        .dependent_slice_segments_enabled_flag = !!(tools & TOOL_DEPENDENT_SLICES),
        .output_flag_present_flag = !!(tools & TOOL_OUTPUT_FLAG),
        .sign_data_hiding_enabled_flag = !!(tools & TOOL_SIGN_HIDING),
        .constrained_intra_pred_flag = !!(tools & TOOL_CONSTRAINED_INTRA),
        .transform_skip_enabled_flag = !!(tools & TOOL_TRANSFORM_SKIP),
        .cu_qp_delta_enabled_flag = !!(tools & TOOL_QP_DELTA),
        .pps_slice_chroma_qp_offsets_present_flag = !!(tools & TOOL_SLICE_CHROMA_QP),
        .transquant_bypass_enabled_flag = !!(tools & TOOL_TRANSQUANT_BYPASS),
        .entropy_coding_sync_enabled_flag = !!(tools & TOOL_WAVEFRONT),
        .loop_filter_across_slices_enabled_flag = !!(tools & TOOL_FILTER_ACROSS_SLICES),
        .deblocking_filter_override_enabled_flag = !!(tools & TOOL_DEBLOCKING_OVERRIDE),
        .pps_deblocking_filter_disabled_flag = !!(tools & TOOL_NO_DEBLOCKING),
        .slice_segment_header_extension_present_flag = !!(tools & TOOL_SLICE_HEADER_EXTENSION),

        /* What the standard infers for a picture without tiles. */
        .uniform_spacing_flag = 1,
        .loop_filter_across_tiles_enabled_flag = 1,
    };
}

void nvdec_describe_picture(const struct hevc_parameters *parameters, CUVIDPICPARAMS *picture)
{
    memset(picture, 0, sizeof *picture);
    picture->PicWidthInMbs = parameters->width / 16;
    picture->FrameHeightInMbs = parameters->height / 16;
    picture->intra_pic_flag = picture->ref_pic_flag = 1;

    CUVIDHEVCPICPARAMS *hevc = &picture->CodecSpecific.hevc;
    *hevc = describe_sets(parameters);
    copy_scaling_lists(&parameters->scaling, hevc);
    for (size_t i = 0; i < COUNT_OF(hevc->RefPicIdx); i++)
        hevc->RefPicIdx[i] = -1;
}
