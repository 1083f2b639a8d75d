/* Comments name fields as ITU-T H.265 does, in section 7.3 and annex E. */
#include "codec/heif/hevc_headers.h"

#include <stdlib.h>

#include "codec/heif/bits.h"
#include "codec/heif/hevc_units.h"

enum {
    UNIT_HEADER_BITS = 16,
    MAX_REFERENCE_SETS = 64,
    MAX_REFERENCES = 16,
    MAX_LONG_TERM_REFERENCES = 32,
    MAX_HEADER_EXTENSION_BYTES = 256,
    FLAT_FACTOR = 16,
    EXTENDED_SAR = 255,
    SLICE_TYPE_I = 2
};

/* Table 7-6, for intra blocks of 8x8 and more. */
static const uint8_t default_factors[64] = {
    16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 17, 16, 17, 16, 17, 18, 17, 18, 18, 17, 18, 21,
    19, 20, 21, 20, 19, 21, 24, 22, 22, 24, 24, 22, 22, 24, 25, 25, 27, 30, 27, 25, 25, 29,
    31, 35, 35, 31, 29, 36, 41, 44, 41, 36, 47, 54, 54, 47, 65, 70, 65, 88, 88, 115};

static struct bits bits_of(struct bytes unit)
{
    return (struct bits){unit, .is_escaped = true, .at = UNIT_HEADER_BITS};
}

static int take_signed(struct bits *bits)
{
    const int code = take_exp_golomb(bits);
    return code % 2 ? (code + 1) / 2 : -code / 2;
}

static void skip_numbers(struct bits *bits, int count)
{
    while (count-- > 0)
        take_exp_golomb(bits);
}

static bool take_tool(struct bits *bits, struct hevc_parameters *parameters, enum hevc_tool tool)
{
    const bool is_on = take_flag(bits);
    parameters->tools |= is_on ? tool : 0;
    return is_on;
}

/* A one, and then zeros up to the next byte. */
static bool take_alignment(struct bits *bits)
{
    return take_flag(bits) && take_bits(bits, (int)(-bits->at % 8)) == 0;
}

/* The flags of a parameter set's extensions, of which none may be set, and its end. */
static bool take_plain_end(struct bits *bits)
{
    return (!take_flag(bits) || take_bits(bits, 8) == 0) && take_alignment(bits);
}

static void use_default_list(struct scaling_lists *lists, int size, int matrix)
{
    if (size == 0)
        memset(lists->factors[size][matrix], FLAT_FACTOR, sizeof default_factors);
    else
        memcpy(lists->factors[size][matrix], default_factors, sizeof default_factors);
    lists->dc[size][matrix] = FLAT_FACTOR;
}

static bool read_scaling_list(struct bits *bits, struct scaling_lists *lists, int size, int matrix)
{
    use_default_list(lists, size, matrix);
    uint8_t *factors = lists->factors[size][matrix];
    if (!take_flag(bits)) { /* scaling_list_pred_mode_flag */
        const int model = matrix - take_exp_golomb(bits) * (size == 3 ? 3 : 1);
        if (model < 0)
            return false;
        memmove(factors, lists->factors[size][model], sizeof default_factors);
        lists->dc[size][matrix] = lists->dc[size][model];
        return true;
    }
    int factor = size > 1 ? 8 + take_signed(bits) : 8;
    bool sound = is_within(factor, 1, UINT8_MAX);
    lists->dc[size][matrix] = (uint8_t)factor;
    for (int i = 0; i < (size == 0 ? 16 : 64); i++) {
        const int step = take_signed(bits);
        factor = factors[i] = (uint8_t)(factor + step);
        sound &= is_within(step, INT8_MIN, INT8_MAX) && factor > 0;
    }
    return sound;
}

static bool read_scaling_lists(struct bits *bits, struct scaling_lists *lists)
{
    bool sound = true;
    for (int size = 0; size < SCALING_SIZES; size++)
        for (int matrix = 0; matrix < SCALING_MATRICES; matrix += size == 3 ? 3 : 1)
            sound &= read_scaling_list(bits, lists, size, matrix);
    return sound;
}

static void skip_profile_tier_level(struct bits *bits, int sub_layers)
{
    skip_bits(bits, 96);
    int size = sub_layers > 0 ? 2 * (8 - sub_layers) : 0;
    for (int i = 0; i < sub_layers; i++) {
        size += 88 * take_flag(bits);
        size += 8 * take_flag(bits);
    }
    skip_bits(bits, size);
}

/* From chroma_format_idc to bit_depth_chroma_minus8. */
static void read_picture_format(struct bits *bits, struct hevc_sets *sets)
{
    struct bitstream *summary = &sets->summary;
    const int chroma = min_int(take_exp_golomb(bits), 3);
    skip_bits(bits, chroma == 3);
    summary->samples_per_quad = chroma == 0 ? 4 : 4 + (1 << chroma);
    sets->parameters.width = summary->coded_width = summary->width = take_exp_golomb(bits);
    sets->parameters.height = summary->coded_height = summary->height = take_exp_golomb(bits);
    if (take_flag(bits)) { /* The conformance window, in chroma samples. */
        const int across = chroma == 1 || chroma == 2 ? 2 : 1, down = chroma == 1 ? 2 : 1;
        sets->left = across * take_exp_golomb(bits);
        summary->width -= sets->left + across * take_exp_golomb(bits);
        sets->top = down * take_exp_golomb(bits);
        summary->height -= sets->top + down * take_exp_golomb(bits);
    }
    const int luma_depth = 8 + take_exp_golomb(bits), chroma_depth = 8 + take_exp_golomb(bits);
    summary->depth = chroma == 0 ? luma_depth : max_int(luma_depth, chroma_depth);
    sets->is_plain &= chroma == 1 && summary->depth == 8;
}

/* From log2_min_luma_coding_block_size_minus3 to pcm_loop_filter_disabled_flag. */
static void read_block_tools(struct bits *bits, struct hevc_sets *sets)
{
    struct hevc_parameters *parameters = &sets->parameters;
    parameters->log2_min_coding_block = 3 + take_exp_golomb(bits);
    parameters->log2_tree_block = parameters->log2_min_coding_block + take_exp_golomb(bits);
    parameters->log2_min_transform = 2 + take_exp_golomb(bits);
    parameters->log2_max_transform = parameters->log2_min_transform + take_exp_golomb(bits);
    skip_numbers(bits, 1); /* max_transform_hierarchy_depth_inter */
    parameters->transform_depth = take_exp_golomb(bits);

    for (int size = 0; size < SCALING_SIZES; size++)
        for (int matrix = 0; matrix < SCALING_MATRICES; matrix++)
            use_default_list(&parameters->scaling, size, matrix);
    if (take_tool(bits, parameters, TOOL_SCALING_LISTS) && take_flag(bits))
        sets->is_plain &= read_scaling_lists(bits, &parameters->scaling);
    skip_bits(bits, 1); /* amp_enabled_flag */
    take_tool(bits, parameters, TOOL_SAO);
    if (skip_optional(bits, 8)) { /* pcm_enabled_flag */
        skip_numbers(bits, 2);
        skip_bits(bits, 1);
        sets->is_plain = false;
    }
}

/* Returns how many pictures the set has. */
static int skip_reference_set(struct bits *bits, bool is_first, int count_before)
{
    int count = 0;
    if (!is_first && take_flag(bits)) { /* inter_ref_pic_set_prediction_flag */
        skip_bits(bits, 1);
        skip_numbers(bits, 1);
        for (int i = 0; i <= count_before; i++)
            count += take_flag(bits) || take_flag(bits); /* NOLINT(misc-redundant-expression) */
        return count;
    }
    count = take_exp_golomb(bits);
    count += take_exp_golomb(bits);
    for (int i = 0; i < min_int(count, MAX_REFERENCES); i++) {
        skip_numbers(bits, 1);
        skip_bits(bits, 1);
    }
    return count;
}

/* From num_short_term_ref_pic_sets to sps_temporal_mvp_enabled_flag. False if that is unsound. */
static bool skip_references(struct bits *bits, int order_count_bits)
{
    const int set_count = take_exp_golomb(bits);
    if (set_count > MAX_REFERENCE_SETS || order_count_bits > 16)
        return false;
    for (int i = 0, count = 0; i < set_count; i++) {
        count = skip_reference_set(bits, i == 0, count);
        if (count > MAX_REFERENCES)
            return false;
    }
    const int long_term_count = take_flag(bits) ? take_exp_golomb(bits) : 0;
    if (long_term_count > MAX_LONG_TERM_REFERENCES)
        return false;
    skip_bits(bits, long_term_count * (order_count_bits + 1) + 1);
    return true;
}

/* False if it has a buffering model, which we cannot read past. */
static bool read_vui(struct bits *bits, struct nclx *nclx)
{
    if (take_flag(bits) && take_bits(bits, 8) == EXTENDED_SAR)
        skip_bits(bits, 32);
    skip_optional(bits, 1);       /* overscan_info_present_flag */
    if (skip_optional(bits, 3)) { /* video_signal_type_present_flag */
        nclx->full_range = take_flag(bits);
        if (take_flag(bits))
            take_color_description(bits, nclx);
    }
    skip_numbers(bits, take_flag(bits) ? 2 : 0); /* chroma_loc_info_present_flag */
    skip_bits(bits, 3);
    skip_numbers(bits, take_flag(bits) ? 4 : 0); /* default_display_window_flag */
    if (skip_optional(bits, 64)) {               /* vui_timing_info_present_flag */
        skip_numbers(bits, take_flag(bits));
        if (take_flag(bits))
            return false;
    }
    if (skip_optional(bits, 3)) /* bitstream_restriction_flag */
        skip_numbers(bits, 5);
    return true;
}

struct hevc_sets hevc_read_sps(struct bytes unit)
{
    struct hevc_sets sets = {.summary.nclx = UNSPECIFIED_NCLX, .is_plain = true, .pps_id = -1};
    struct bits bits = bits_of(unit);
    skip_bits(&bits, 4); /* sps_video_parameter_set_id */
    const int sub_layers = take_bits(&bits, 4) >> 1;
    skip_profile_tier_level(&bits, sub_layers);
    sets.sps_id = take_exp_golomb(&bits);
    read_picture_format(&bits, &sets);
    const int order_count_bits = 4 + take_exp_golomb(&bits);
    skip_numbers(&bits, 3 * (take_flag(&bits) ? sub_layers + 1 : 1)); /* The sizes of buffers. */
    read_block_tools(&bits, &sets);
    if (!skip_references(&bits, order_count_bits)) {
        sets.is_plain = false;
        return sets;
    }
    take_tool(&bits, &sets.parameters, TOOL_STRONG_INTRA_SMOOTHING);
    sets.is_plain &= (!take_flag(&bits) || read_vui(&bits, &sets.summary.nclx)) &&
                     take_plain_end(&bits) && sets.sps_id < 16;
    return sets;
}

/* From init_qp_minus26 to transquant_bypass_enabled_flag. */
static void read_quantisation(struct bits *bits, struct hevc_parameters *parameters)
{
    parameters->init_qp = 26 + take_signed(bits);
    take_tool(bits, parameters, TOOL_CONSTRAINED_INTRA);
    take_tool(bits, parameters, TOOL_TRANSFORM_SKIP);
    if (take_tool(bits, parameters, TOOL_QP_DELTA))
        parameters->qp_delta_depth = take_exp_golomb(bits);
    parameters->cb_qp_offset = take_signed(bits);
    parameters->cr_qp_offset = take_signed(bits);
    take_tool(bits, parameters, TOOL_SLICE_CHROMA_QP);
    skip_bits(bits, 2); /* Weighted prediction. */
    take_tool(bits, parameters, TOOL_TRANSQUANT_BYPASS);
}

static void read_deblocking(struct bits *bits, struct hevc_parameters *parameters)
{
    take_tool(bits, parameters, TOOL_FILTER_ACROSS_SLICES);
    if (!take_flag(bits)) /* deblocking_filter_control_present_flag */
        return;
    take_tool(bits, parameters, TOOL_DEBLOCKING_OVERRIDE);
    if (take_tool(bits, parameters, TOOL_NO_DEBLOCKING))
        return;
    parameters->beta_offset = take_signed(bits);
    parameters->tc_offset = take_signed(bits);
}

static bool read_pps(struct bits *bits, struct hevc_sets *sets)
{
    struct hevc_parameters *parameters = &sets->parameters;
    sets->pps_id = take_exp_golomb(bits);
    if (sets->pps_id >= 64 || take_exp_golomb(bits) != sets->sps_id)
        return false;
    take_tool(bits, parameters, TOOL_DEPENDENT_SLICES);
    take_tool(bits, parameters, TOOL_OUTPUT_FLAG);
    parameters->extra_slice_header_bits = take_bits(bits, 3);
    take_tool(bits, parameters, TOOL_SIGN_HIDING);
    skip_bits(bits, 1);    /* cabac_init_present_flag */
    skip_numbers(bits, 2); /* The lengths of reference lists. */
    read_quantisation(bits, parameters);
    if (take_flag(bits)) /* tiles_enabled_flag */
        return false;
    take_tool(bits, parameters, TOOL_WAVEFRONT);
    read_deblocking(bits, parameters);
    if (take_flag(bits) && !read_scaling_lists(bits, &parameters->scaling))
        return false;
    skip_bits(bits, 1);    /* lists_modification_present_flag */
    skip_numbers(bits, 1); /* log2_parallel_merge_level_minus2 */
    take_tool(bits, parameters, TOOL_SLICE_HEADER_EXTENSION);
    return take_plain_end(bits) && hevc_parameters_conform(parameters);
}

void hevc_add_pps(struct bytes unit, struct hevc_sets *sets)
{
    struct bits bits = bits_of(unit);
    sets->is_plain = sets->is_plain && sets->pps_id < 0 && read_pps(&bits, sets);
}

/* Takes a signed number, which must be at most `limit` from 0, and so must its sum with `base`. */
static bool take_offset(struct bits *bits, int base, int limit)
{
    const int offset = take_signed(bits);
    return abs(offset) <= limit && abs(base + offset) <= limit;
}

/* From slice_reserved_flag to slice_loop_filter_across_slices_enabled_flag. */
static bool take_slice_fields(struct bits *bits, const struct hevc_parameters *parameters)
{
    const unsigned tools = parameters->tools;
    skip_bits(bits, parameters->extra_slice_header_bits);
    if (take_exp_golomb(bits) != SLICE_TYPE_I || (tools & TOOL_OUTPUT_FLAG && !take_flag(bits)))
        return false;
    const bool has_sao = tools & TOOL_SAO && take_bits(bits, 2) != 0;
    bool sound = is_within(parameters->init_qp + take_signed(bits), 0, MAX_QP);
    if (tools & TOOL_SLICE_CHROMA_QP) {
        sound &= take_offset(bits, parameters->cb_qp_offset, MAX_CHROMA_QP_OFFSET);
        sound &= take_offset(bits, parameters->cr_qp_offset, MAX_CHROMA_QP_OFFSET);
    }
    bool deblocks = !(tools & TOOL_NO_DEBLOCKING);
    if (tools & TOOL_DEBLOCKING_OVERRIDE && take_flag(bits)) {
        deblocks = !take_flag(bits);
        for (int i = 0; deblocks && i < 2; i++)
            sound &= take_offset(bits, 0, MAX_FILTER_OFFSET);
    }
    skip_bits(bits, tools & TOOL_FILTER_ACROSS_SLICES && (has_sao || deblocks));
    return sound;
}

/* In a wavefront, each row of blocks after the first starts at a stated byte. */
static bool take_entry_points(struct bits *bits, int rows, size_t *last_offset)
{
    const int count = take_exp_golomb(bits);
    const int size = count > 0 ? 1 + take_exp_golomb(bits) : 0;
    if (count >= rows || size > 32)
        return false;
    for (int i = 0; i < count; i++) {
        const size_t top = take_flag(bits);
        *last_offset += (top << (size - 1)) + (size_t)take_bits(bits, size - 1) + 1;
    }
    return true;
}

bool hevc_slice_is_plain(struct bytes unit, const struct hevc_sets *sets)
{
    struct bits bits = bits_of(unit);
    const struct hevc_parameters *parameters = &sets->parameters;
    const bool is_first = take_flag(&bits);
    skip_bits(&bits, 1); /* no_output_of_prior_pics_flag */
    if (!is_first || !sets->is_plain || take_exp_golomb(&bits) != sets->pps_id ||
        !take_slice_fields(&bits, parameters))
        return false;

    const int rows = divide_up(parameters->height, 1 << parameters->log2_tree_block);
    size_t last_offset = 0;
    if (parameters->tools & TOOL_WAVEFRONT && !take_entry_points(&bits, rows, &last_offset))
        return false;
    const int extension_size =
        parameters->tools & TOOL_SLICE_HEADER_EXTENSION ? take_exp_golomb(&bits) : 0;
    if (extension_size > MAX_HEADER_EXTENSION_BYTES)
        return false;
    skip_bits(&bits, 8 * extension_size);
    return take_alignment(&bits) && bits.at / 8 + last_offset < unit.size;
}
