/* The names of fields are those of the AV1 specification, section 5. */
#include "codec/heif/bitstream.h"

#include "codec/heif/bits.h"
#include "codec/heif/boxes.h"
#include "codec/heif/hevc_headers.h"
#include "codec/heif/hevc_units.h"

enum {
    OBU_SEQUENCE_HEADER = 1,
    OBU_FRAME_HEADER = 3,
    OBU_FRAME = 6
};

static void merge(struct bitstream *all, struct bitstream one)
{
    all->coded_width = max_int(all->coded_width, one.coded_width);
    all->coded_height = max_int(all->coded_height, one.coded_height);
    all->width = max_int(all->width, one.width);
    all->height = max_int(all->height, one.height);
    all->depth = max_int(all->depth, one.depth);
    all->samples_per_quad = max_int(all->samples_per_quad, one.samples_per_quad);
    all->copies_frames |= one.copies_frames;
    all->frames_state_size |= one.frames_state_size;
    if (!all->nclx.is_stated)
        all->nclx = one.nclx;
}

static void skip_operating_points(struct bits *bits)
{
    int delay_size = 0;            /* Stays 0 without a decoder model. */
    if (skip_optional(bits, 64)) { /* timing_info */
        if (take_flag(bits))
            take_exp_golomb(bits);
        if (take_flag(bits)) {
            delay_size = take_bits(bits, 5) + 1;
            skip_bits(bits, 42);
        }
    }
    const bool has_display_delay = take_flag(bits);
    for (int count = take_bits(bits, 5) + 1; count > 0; count--) {
        skip_bits(bits, 12);
        const int level = take_bits(bits, 5);
        skip_bits(bits, level > 7);
        if (delay_size > 0)
            skip_optional(bits, 2 * delay_size + 1);
        if (has_display_delay)
            skip_optional(bits, 4);
    }
}

/* From frame_id_numbers_present_flag to order_hint_bits_minus_1. */
static void skip_video_tools(struct bits *bits)
{
    skip_optional(bits, 7);
    skip_bits(bits, 7);
    const bool has_order_hint = skip_optional(bits, 2);
    const bool frames_choose_screen_tools = take_flag(bits);
    if ((frames_choose_screen_tools || take_flag(bits)) && !take_flag(bits))
        skip_bits(bits, 1);
    skip_bits(bits, has_order_hint ? 3 : 0);
}

static void read_color_config(struct bits *bits, int profile, struct bitstream *found)
{
    found->depth = !take_flag(bits) ? 8 : profile == 2 && take_flag(bits) ? 12 : 10;
    const bool gray = profile != 1 && take_flag(bits);
    struct nclx *nclx = &found->nclx;
    *nclx = UNSPECIFIED_NCLX;
    if (take_flag(bits))
        take_color_description(bits, nclx);
    const bool srgb = !gray && nclx->primaries == 1 && nclx->transfer == 13 && nclx->matrix == 0;
    nclx->full_range = srgb || take_flag(bits);
    if (gray)
        found->samples_per_quad = 4;
    else if (srgb || profile == 1)
        found->samples_per_quad = 12;
    else if (found->depth == 12)
        found->samples_per_quad = !take_flag(bits) ? 12 : take_flag(bits) ? 6 : 8;
    else
        found->samples_per_quad = profile == 0 ? 6 : 8;
    /* chroma_sample_position and separate_uv_delta_q */
    skip_bits(bits, gray ? 0 : found->samples_per_quad == 6 ? 3 : 1);
}

static struct bitstream read_sequence_header(struct bits bits)
{
    struct bitstream found = {0};
    const int profile = take_bits(&bits, 3);
    const bool reduced = take_bits(&bits, 2) & 1;
    found.frames_state_size = !reduced;
    if (reduced)
        skip_bits(&bits, 5);
    else
        skip_operating_points(&bits);
    const int width_size = take_bits(&bits, 4) + 1, height_size = take_bits(&bits, 4) + 1;
    found.coded_width = found.width = take_bits(&bits, width_size) + 1;
    found.coded_height = found.height = take_bits(&bits, height_size) + 1;
    if (reduced)
        skip_bits(&bits, 3);
    else
        skip_video_tools(&bits);
    found.copies_frames = take_bits(&bits, 3) >> 2; /* enable_superres */
    read_color_config(&bits, profile, &found);
    found.copies_frames |= take_flag(&bits); /* film_grain_params_present */
    return found;
}

static uint64_t take_leb128(struct bytes *rest)
{
    uint64_t number = 0;
    for (uint64_t shift = 0, byte = 128; shift < 56 && byte >= 128; shift += 7) {
        byte = box_take(rest, 1);
        number |= (byte & 127) << shift;
    }
    return number;
}

void av1_inspect(struct bytes sample, struct bitstream *bitstream)
{
    while (sample.size > 0) {
        const uint64_t head = box_take(&sample, 1), type = head >> 3 & 15;
        box_take(&sample, head >> 2 & 1); /* The extension. */
        const uint64_t size = head & 2 ? take_leb128(&sample) : sample.size;
        if (type == OBU_SEQUENCE_HEADER && size <= sample.size)
            merge(bitstream, read_sequence_header((struct bits){bytes_slice(sample, 0, size)}));
        if (type == OBU_FRAME_HEADER || type == OBU_FRAME)
            bitstream->frame_count = min_int(bitstream->frame_count + 1, LARGEST_NUMBER);
        sample = bytes_from(sample, size);
    }
}

void hevc_inspect(struct bytes config, struct bytes sample, struct bitstream *bitstream)
{
    struct hevc_units units = hevc_units_of(config, sample);
    bitstream->size = units.config.size + units.data.size;
    for (struct bytes unit; hevc_next_unit(&units, &unit);) {
        bitstream->unit_count++;
        bitstream->pps_count += unit_type(unit) == NAL_PPS;
        if (unit_type(unit) == NAL_SPS)
            merge(bitstream, hevc_read_sps(unit).summary);
    }
}
