/* The syntax is that of ITU-T H.265, 7.3.2. */
#include "tests/stand_in/hevc_sets.h"

#include "codec/heif/bits.h"
#include "codec/heif/hevc_units.h"

struct unit {
    uint8_t bytes[8192];
    size_t size;
    int byte, bit_count;
};

static void put_bits(struct unit *unit, int count, unsigned value)
{
    while (count-- > 0) {
        unit->byte = unit->byte << 1 | (int)(value >> count & 1);
        if (++unit->bit_count < 8)
            continue;
        const uint8_t *end = unit->bytes + unit->size;
        if (unit->size >= 2 && end[-1] == 0 && end[-2] == 0 && unit->byte <= 3)
            unit->bytes[unit->size++] = 3;
        unit->bytes[unit->size++] = (uint8_t)unit->byte;
        unit->byte = unit->bit_count = 0;
    }
}

static void put_flag(struct unit *unit, unsigned flag)
{
    put_bits(unit, 1, flag);
}

static void put_number(struct unit *unit, unsigned number)
{
    put_bits(unit, 2 * (int)g_bit_storage(number + 1) - 1, number + 1);
}

static void put_signed(struct unit *unit, int number)
{
    put_number(unit, (unsigned)(number > 0 ? 2 * number - 1 : -2 * number));
}

static void append_unit(GByteArray *units, const uint8_t *bytes, size_t size)
{
    uint8_t length[UNIT_LENGTH_BYTES];
    store_be32(length, (uint32_t)size);
    g_byte_array_append(units, length, sizeof length);
    g_byte_array_append(units, bytes, (unsigned)size);
}

static void begin_set(struct unit *unit, unsigned type)
{
    *unit = (struct unit){0};
    put_bits(unit, 16, type << 9 | 1);
}

static void end_set(struct unit *unit, GByteArray *units)
{
    put_bits(unit, 2, 1); /* No extension, and the stop bit. */
    put_bits(unit, -unit->bit_count & 7, 0);
    append_unit(units, unit->bytes, unit->size);
}

/* `dc` is 0 for the sizes that have none. */
static void put_scaling_list(struct unit *unit, const uint8_t *factors, int count, int dc)
{
    put_flag(unit, 1);
    if (dc > 0)
        put_signed(unit, dc - 8);
    for (int i = 0; i < count; i++)
        put_signed(unit, (int8_t)(factors[i] - (i > 0 ? factors[i - 1] : dc ?: 8)));
}

static void put_scaling_lists(struct unit *unit, const CUVIDHEVCPICPARAMS *hevc)
{
    for (int i = 0; i < 6; i++)
        put_scaling_list(unit, hevc->ScalingList4x4[i], 16, 0);
    for (int i = 0; i < 6; i++)
        put_scaling_list(unit, hevc->ScalingList8x8[i], 64, 0);
    for (int i = 0; i < 6; i++)
        put_scaling_list(unit, hevc->ScalingList16x16[i], 64, hevc->ScalingListDCCoeff16x16[i]);
    for (int i = 0; i < 2; i++)
        put_scaling_list(unit, hevc->ScalingList32x32[i], 64, hevc->ScalingListDCCoeff32x32[i]);
}

static void put_sps(struct unit *unit, const CUVIDHEVCPICPARAMS *hevc)
{
    put_bits(unit, 16, 0x0101); /* One layer, and the Main profile. */
    for (int i = 0; i < 11; i++)
        put_bits(unit, 8, 0); /* Its constraints, and the level. */
    put_number(unit, 0);      /* The id. */
    put_number(unit, 1);      /* 4:2:0. */
    put_number(unit, (unsigned)hevc->pic_width_in_luma_samples);
    put_number(unit, (unsigned)hevc->pic_height_in_luma_samples);
    put_flag(unit, 0);       /* No conformance window. */
    put_bits(unit, 7, 0x7f); /* 8 bits, and the least order counts and buffers. */
    put_number(unit, hevc->log2_min_luma_coding_block_size_minus3);
    put_number(unit, hevc->log2_diff_max_min_luma_coding_block_size);
    put_number(unit, hevc->log2_min_transform_block_size_minus2);
    put_number(unit, hevc->log2_diff_max_min_transform_block_size);
    put_number(unit, hevc->max_transform_hierarchy_depth_inter);
    put_number(unit, hevc->max_transform_hierarchy_depth_intra);
    put_flag(unit, hevc->scaling_list_enable_flag);
    if (hevc->scaling_list_enable_flag) {
        put_flag(unit, 1);
        put_scaling_lists(unit, hevc);
    }
    put_flag(unit, hevc->amp_enabled_flag);
    put_flag(unit, hevc->sample_adaptive_offset_enabled_flag);
    put_bits(unit, 4, 4); /* No PCM, and no references. */
    put_flag(unit, hevc->strong_intra_smoothing_enabled_flag);
    put_flag(unit, 0); /* No VUI. */
}

static void put_pps(struct unit *unit, const CUVIDHEVCPICPARAMS *hevc, unsigned id)
{
    put_number(unit, id);
    put_number(unit, 0);
    put_flag(unit, hevc->dependent_slice_segments_enabled_flag);
    put_flag(unit, hevc->output_flag_present_flag);
    put_bits(unit, 3, hevc->num_extra_slice_header_bits);
    put_flag(unit, hevc->sign_data_hiding_enabled_flag);
    put_bits(unit, 3, 3); /* What concerns predicted slices. */
    put_signed(unit, hevc->init_qp_minus26);
    put_flag(unit, hevc->constrained_intra_pred_flag);
    put_flag(unit, hevc->transform_skip_enabled_flag);
    put_flag(unit, hevc->cu_qp_delta_enabled_flag);
    if (hevc->cu_qp_delta_enabled_flag)
        put_number(unit, hevc->diff_cu_qp_delta_depth);
    put_signed(unit, hevc->pps_cb_qp_offset);
    put_signed(unit, hevc->pps_cr_qp_offset);
    put_flag(unit, hevc->pps_slice_chroma_qp_offsets_present_flag);
    put_bits(unit, 2, 0); /* No weighted prediction. */
    put_flag(unit, hevc->transquant_bypass_enabled_flag);
    put_flag(unit, 0); /* No tiles. */
    put_flag(unit, hevc->entropy_coding_sync_enabled_flag);
    put_flag(unit, hevc->loop_filter_across_slices_enabled_flag);
    put_flag(unit, 1);
    put_flag(unit, hevc->deblocking_filter_override_enabled_flag);
    put_flag(unit, hevc->pps_deblocking_filter_disabled_flag);
    if (!hevc->pps_deblocking_filter_disabled_flag) {
        put_signed(unit, hevc->pps_beta_offset_div2);
        put_signed(unit, hevc->pps_tc_offset_div2);
    }
    put_bits(unit, 3, 1); /* No scaling lists, and what concerns predicted slices. */
    put_flag(unit, hevc->slice_segment_header_extension_present_flag);
}

GByteArray *hevc_write_units(const CUVIDPICPARAMS *picture)
{
    GByteArray *units = g_byte_array_new();
    struct unit unit;
    begin_set(&unit, NAL_SPS);
    put_sps(&unit, &picture->CodecSpecific.hevc);
    end_set(&unit, units);

    const struct bytes slice = bytes_after(
        (struct bytes){picture->pBitstreamData, picture->nBitstreamDataLen}, LITERAL("\0\0\1"));
    struct bits pps_id = {slice, .is_escaped = true, .at = 18};
    begin_set(&unit, NAL_PPS);
    put_pps(&unit, &picture->CodecSpecific.hevc, (unsigned)take_exp_golomb(&pps_id));
    end_set(&unit, units);

    append_unit(units, slice.data, slice.size);
    return units;
}
