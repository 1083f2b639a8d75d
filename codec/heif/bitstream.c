/* The names of fields are those of the AV1 specification, section 5, and of ITU-T H.265, 7.3. */
#include "codec/heif/bitstream.h"

#include "codec/heif/boxes.h"

enum {
    OBU_SEQUENCE_HEADER = 1,
    OBU_FRAME_HEADER = 3,
    OBU_FRAME = 6,
    NAL_LAST_SLICE = 31,
    NAL_SPS = 33,
    NAL_PPS = 34,
    AT_LENGTH_SIZE = 21,     /* In the hvcC box. Its lists of parameter sets follow. */
    LARGEST_NUMBER = 1 << 24 /* Stands for any that is larger. */
};

struct bits {
    struct bytes bytes;
    size_t at;
};

static void skip_bits(struct bits *bits, int count)
{
    bits->at += (size_t)count;
}

/* Up to 31 bits. Missing ones are zero. */
static int take_bits(struct bits *bits, int count)
{
    int number = 0;
    for (; count > 0; count--, bits->at++) {
        const int byte = bits->at / 8 < bits->bytes.size ? bits->bytes.data[bits->at / 8] : 0;
        number = number << 1 | (byte >> (7 - bits->at % 8) & 1);
    }
    return number;
}

/* A flag, and that many bits if it is set. */
static bool skip_optional(struct bits *bits, int count)
{
    const bool present = take_bits(bits, 1);
    skip_bits(bits, present ? count : 0);
    return present;
}

static int take_exp_golomb(struct bits *bits)
{
    int zeros = 0;
    while (zeros < 31 && !take_bits(bits, 1))
        zeros++;
    const size_t number = ((size_t)1 << zeros) - 1 + (size_t)take_bits(bits, zeros);
    return (int)min_size(number, LARGEST_NUMBER);
}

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
        if (take_bits(bits, 1))
            take_exp_golomb(bits);
        if (take_bits(bits, 1)) {
            delay_size = take_bits(bits, 5) + 1;
            skip_bits(bits, 42);
        }
    }
    const bool has_display_delay = take_bits(bits, 1);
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
    const bool frames_choose_screen_tools = take_bits(bits, 1);
    if ((frames_choose_screen_tools || take_bits(bits, 1)) && !take_bits(bits, 1))
        skip_bits(bits, 1);
    skip_bits(bits, has_order_hint ? 3 : 0);
}

static void read_color_config(struct bits *bits, int profile, struct bitstream *found)
{
    found->depth = !take_bits(bits, 1) ? 8 : profile == 2 && take_bits(bits, 1) ? 12 : 10;
    const bool gray = profile != 1 && take_bits(bits, 1);
    struct nclx *nclx = &found->nclx;
    *nclx = (struct nclx){.is_stated = true, .primaries = 2, .transfer = 2, .matrix = 2};
    if (take_bits(bits, 1)) {
        nclx->primaries = (uint16_t)take_bits(bits, 8);
        nclx->transfer = (uint16_t)take_bits(bits, 8);
        nclx->matrix = (uint16_t)take_bits(bits, 8);
    }
    const bool srgb = !gray && nclx->primaries == 1 && nclx->transfer == 13 && nclx->matrix == 0;
    nclx->full_range = srgb || take_bits(bits, 1);
    if (gray)
        found->samples_per_quad = 4;
    else if (srgb || profile == 1)
        found->samples_per_quad = 12;
    else if (found->depth == 12)
        found->samples_per_quad = !take_bits(bits, 1) ? 12 : take_bits(bits, 1) ? 6 : 8;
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
    found.copies_frames |= take_bits(&bits, 1); /* film_grain_params_present */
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
            merge(bitstream, read_sequence_header((struct bits){bytes_slice(sample, 0, size), 0}));
        if (type == OBU_FRAME_HEADER || type == OBU_FRAME)
            bitstream->frame_count = min_int(bitstream->frame_count + 1, LARGEST_NUMBER);
        sample = bytes_from(sample, size);
    }
}

struct hevc_units hevc_units_of(struct bytes config, struct bytes data)
{
    struct hevc_units units = {.config = bytes_from(config, AT_LENGTH_SIZE), .data = data};
    units.length_size = (box_take(&units.config, 1) & 3) + 1;
    units.lists_left = box_take(&units.config, 1);
    return units;
}

static bool take_unit(struct hevc_units *units, struct bytes *unit)
{
    for (; units->left_in_list == 0 && units->lists_left > 0; units->lists_left--)
        units->left_in_list = box_take(&units->config, 3) & 0xffff;
    const bool in_config = units->left_in_list > 0 && units->config.size > 0;
    units->left_in_list -= in_config;
    struct bytes *rest = in_config ? &units->config : &units->data;
    if (rest->size == 0)
        return false;
    const uint64_t size = box_take(rest, in_config ? 2 : units->length_size);
    units->is_broken = size > rest->size;
    *unit = bytes_slice(*rest, 0, size);
    *rest = bytes_from(*rest, size);
    return !units->is_broken;
}

static int unit_type(struct bytes unit)
{
    return unit.data[0] >> 1 & 63;
}

bool hevc_next_unit(struct hevc_units *units, struct bytes *unit)
{
    while (take_unit(units, unit)) {
        if (unit->size < 3 || unit_type(*unit) > NAL_PPS || load_be16(unit->data) >> 3 & 63)
            continue;
        const bool starts_picture = unit_type(*unit) <= NAL_LAST_SLICE && unit->data[2] >> 7;
        if (starts_picture && units->in_picture)
            return false;
        units->in_picture |= starts_picture;
        return true;
    }
    return false;
}

static void skip_profile_tier_level(struct bits *bits, int sub_layers)
{
    skip_bits(bits, 96);
    int size = sub_layers > 0 ? 2 * (8 - sub_layers) : 0;
    for (int i = 0; i < sub_layers; i++) {
        size += 88 * take_bits(bits, 1);
        size += 8 * take_bits(bits, 1);
    }
    skip_bits(bits, size);
}

static struct bitstream read_sps(struct bits bits)
{
    skip_bits(&bits, 20); /* The unit's header, and sps_video_parameter_set_id. */
    const int sub_layers = take_bits(&bits, 4) >> 1;
    skip_profile_tier_level(&bits, sub_layers);
    take_exp_golomb(&bits);
    const int chroma = min_int(take_exp_golomb(&bits), 3);
    skip_bits(&bits, chroma == 3);

    struct bitstream found = {.samples_per_quad = chroma == 0 ? 4 : 4 + (1 << chroma)};
    found.coded_width = found.width = take_exp_golomb(&bits);
    found.coded_height = found.height = take_exp_golomb(&bits);
    if (take_bits(&bits, 1)) { /* The conformance window, in chroma samples. */
        for (int side = 0; side < 2; side++)
            found.width -= take_exp_golomb(&bits) << (chroma == 1 || chroma == 2);
        for (int side = 0; side < 2; side++)
            found.height -= take_exp_golomb(&bits) << (chroma == 1);
    }
    const int luma_depth = 8 + take_exp_golomb(&bits), chroma_depth = 8 + take_exp_golomb(&bits);
    found.depth = chroma == 0 ? luma_depth : max_int(luma_depth, chroma_depth);
    return found;
}

void hevc_inspect(struct hevc_units units, struct bitstream *bitstream)
{
    bitstream->size = units.config.size + units.data.size;
    for (struct bytes unit; hevc_next_unit(&units, &unit);) {
        bitstream->unit_count++;
        bitstream->pps_count += unit_type(unit) == NAL_PPS;
        if (unit_type(unit) != NAL_SPS)
            continue;
        uint8_t plain[256]; /* Holds the fields that we read, without emulation prevention. */
        size_t size = 0;
        for (size_t i = 0; i < unit.size && size < sizeof plain; i++)
            if (i < 2 || !bytes_match(unit, i - 2, LITERAL("\0\0\3")))
                plain[size++] = unit.data[i];
        merge(bitstream, read_sps((struct bits){{plain, size}, 0}));
    }
}
