#include "codec/png/header.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "codec/png/chunks.h"
#include "codec/png/text.h"

struct png_layout png_layout_of(struct bytes file)
{
    static const uint8_t samples[] = {
        [PNG_GRAY] = 1, [PNG_RGB] = 3, [PNG_PALETTE] = 1, [PNG_GRAY_ALPHA] = 2, [PNG_RGBA] = 4};
    const uint8_t *ihdr = file.data + 16;
    return (struct png_layout){load_be32(ihdr),
                               load_be32(ihdr + 4),
                               ihdr[8],
                               ihdr[9],
                               ihdr[9] < sizeof samples ? samples[ihdr[9]] : 0,
                               ihdr[12] != 0};
}

static bool check_opening(const struct reading *reading)
{
    struct bytes rest = bytes_after(reading->file, PNG_SIGNATURE);
    struct chunk ihdr;
    if (!rest.data)
        return reading_damaged(reading, "its signature is altered, as by a transfer in text mode");
    if (bytes_match(rest, 4, LITERAL("CgBI")))
        return reading_unsupported(reading, "Apple's CgBI changes");
    if (!chunk_next(&rest, &ihdr) || !chunk_is(ihdr, "IHDR") || !chunk_is_sound(ihdr) ||
        ihdr.content.size != PNG_IHDR_BYTES)
        return reading_damaged(reading, "its IHDR chunk is missing or corrupt");

    const struct png_layout layout = png_layout_of(reading->file);
    const int least = layout.samples == 1 ? 1 : 8, most = layout.color_type == PNG_PALETTE ? 8 : 16;
    if (layout.samples == 0 || layout.depth < least || layout.depth > most ||
        (layout.depth & (layout.depth - 1)) != 0)
        return reading_damaged(reading, "its colour type or bit depth is invalid");
    return true;
}

/* Leaves `*plain` as it is if the data is corrupt or too large. */
static bool inflate_tag(const struct reading *reading, struct bytes packed, struct bytes *plain)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool allocated = inflater != NULL;
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
    /* The file does not say how large the result is. */
    for (size_t capacity = 64 << 10; allocated && packed.size > 0 && capacity <= MAX_TAG_BYTES &&
                                     result == LIBDEFLATE_INSUFFICIENT_SPACE;
         capacity *= 4) {
        uint8_t *data = pool_alloc_raw(reading->pool, capacity, reading->error);
        size_t size;
        allocated = data != NULL;
        if (allocated)
            result = libdeflate_zlib_decompress(inflater, packed.data, packed.size, data, capacity,
                                                &size);
        if (result == LIBDEFLATE_SUCCESS)
            *plain = (struct bytes){data, size};
    }
    libdeflate_free_decompressor(inflater);
    return allocated || error_no_memory(reading->error);
}

static struct bytes after_text(struct bytes content)
{
    const uint8_t *end = content.size ? memchr(content.data, 0, content.size) : NULL;
    return end ? bytes_from(content, (size_t)(end - content.data) + 1) : (struct bytes){0};
}

/* The chunks that a header is made of. Only their places are noted until all have been seen. */
struct survey {
    struct bytes icc, xmp;
    uint32_t promised_frames;
    bool transparent, has_pixels;
    bool is_srgb, is_narrow;
    bool starts_with_frame; /* The IDAT chunks hold the first frame, and not a poster. */
};

static void note_color(struct chunk chunk, struct survey *survey, struct header *header)
{
    const struct bytes content = chunk.content;
    struct calibration *calibration = &header->calibration;
    if (chunk_is(chunk, "iCCP")) {
        survey->icc = content;
    } else if (chunk_is(chunk, "cICP") && content.size == 4) {
        header->cicp = (struct cicp){content.data[0], content.data[1]};
        survey->is_narrow = content.data[3] == 0;
    } else if (chunk_is(chunk, "sRGB")) {
        survey->is_srgb = true;
    } else if (chunk_is(chunk, "gAMA") && content.size == sizeof calibration->gamma) {
        calibration->gamma = load_be32(content.data);
    } else if (chunk_is(chunk, "cHRM") && content.size == sizeof calibration->points) {
        for (size_t i = 0; i < COUNT_OF(calibration->points); i++)
            calibration->points[i] = load_be32(content.data + 4 * i);
    }
}

/* Many programs write a gamma of 1/2.2 and sRGB's primaries, more or less, to mean sRGB. */
static bool means_srgb(const struct calibration *calibration)
{
    static const int srgb[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
    for (size_t i = 0; i < COUNT_OF(srgb) && calibration->points[1] > 0; i++)
        if (llabs((int64_t)calibration->points[i] - srgb[i]) > 1000)
            return false;
    return calibration->gamma == 0 || llabs((int64_t)calibration->gamma - 45455) <= 45455 / 20;
}

static void note_chunk(struct chunk chunk, struct survey *survey, struct header *header)
{
    const struct bytes content = chunk.content;
    if (chunk_is(chunk, "eXIf")) {
        header->exif = content;
    } else if (chunk_is(chunk, "iTXt") && !survey->xmp.data) {
        survey->xmp = bytes_after(content, LITERAL("XML:com.adobe.xmp\0"));
    } else if (survey->has_pixels) {
        return;
    } else if (chunk_is(chunk, "pHYs") && content.size == 9 && content.data[8] == PNG_UNIT_METER) {
        header->density =
            density_of(load_be32(content.data), load_be32(content.data + 4), METERS_PER_INCH);
    } else if (chunk_is(chunk, "tRNS")) {
        survey->transparent = true;
    } else if (chunk_is(chunk, "acTL") && content.size == 8) {
        header->plays = (int)min_size(load_be32(content.data + 4), MAX_PLAYS);
        survey->promised_frames = load_be32(content.data);
    } else {
        note_color(chunk, survey, header);
    }
}

static bool unpack_tags(const struct reading *reading, const struct survey *survey,
                        struct header *header)
{
    if (survey->icc.data && header->cicp.transfer == 0) { /* cICP outranks a profile. */
        header->icc = BROKEN_ICC;
        if (!inflate_tag(reading, bytes_from(after_text(survey->icc), 1), &header->icc))
            return false;
    }
    if (!reading->options->keep_metadata)
        return true;
    if (!png_keep_text(reading, header))
        return false;
    if (!survey->xmp.data)
        return true;
    const struct bytes text = after_text(after_text(bytes_from(survey->xmp, 2)));
    if (survey->xmp.data[0] != 0)
        return inflate_tag(reading, text, &header->xmp);
    header->xmp = text;
    return true;
}

static bool add_frames(const struct reading *reading, struct page page, struct header *header)
{
    /* Frames are composed in 8 bits, on a canvas that starts transparent. */
    page.frame.shape.channels += !channels_have_alpha(page.frame.shape.channels);
    page.flags &= ~(unsigned)PAGE_WIDE;
    /* Two canvases, and one frame's data as a file of its own. */
    header->decoder_bytes += 2 * shape_bytes(page.frame.shape) + reading->file.size;

    struct bytes rest = bytes_from(reading->file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (!chunk_is_frame_control(chunk))
            continue;
        const uint8_t *delay = chunk.content.data + 20;
        page.frame.delay_ms = delay_from_fraction(load_be16(delay), load_be16(delay + 2) ?: 100);
        if (!header_add_page(reading, header, page))
            return false;
    }
    return true;
}

bool png_read_header(const struct reading *reading, struct header *header)
{
    if (!check_opening(reading))
        return false;
    struct survey survey = {0};
    int frames = 0;
    struct bytes rest = bytes_from(reading->file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (chunk_is(chunk, "IDAT")) {
            survey.has_pixels = true;
        } else if (chunk_is_frame_control(chunk)) {
            frames++;
            survey.starts_with_frame |= !survey.has_pixels;
        } else if (!chunk_is(chunk, "fdAT") && chunk_is_sound(chunk)) {
            note_chunk(chunk, &survey, header);
        }
    }

    const struct png_layout layout = png_layout_of(reading->file);
    const int channels = layout.color_type == PNG_PALETTE ? 3 : layout.samples;
    header->depth = layout.color_type == PNG_PALETTE ? 8 : layout.depth;
    if (survey.is_narrow)
        header->cicp.narrow_depth = (uint8_t)max_int(layout.depth, 8);
    if (survey.is_srgb || means_srgb(&header->calibration))
        header->calibration = (struct calibration){0};
    const bool has_profile =
        survey.icc.data || header->cicp.transfer != 0 || header->calibration.gamma != 0;
    const struct page page =
        page_of(layout.width, layout.height,
                channels + (survey.transparent && !channels_have_alpha(channels)),
                PAGE_LOSSLESS | page_depth_flags(reading, layout.depth, has_profile));
    header->decoder_bytes = 32 * (size_t)layout.width * (size_t)channels;
    const bool has_frames = survey.promised_frames > 0 && frames > 0;
    /* Read as a still, the first frame keeps its depth. */
    const bool as_still = page.flags & PAGE_WIDE && survey.starts_with_frame &&
                          !reading->options->all_frames && reading->options->page <= 1;
    header->animated = has_frames && !as_still;
    if (!(header->animated ? add_frames(reading, page, header)
                           : header_add_page(reading, header, page)))
        return false;
    if (has_frames)
        header->stored_pages = frames;
    header_name_decoder(header, header->animated ? "isa-l" : "libpng");
    if (!survey.has_pixels)
        return reading_damaged(reading, "it has no IDAT chunk");
    if (reading->options->all_frames && header->animated &&
        (uint32_t)header->stored_pages < survey.promised_frames &&
        !reading_incomplete(reading, "frames are missing"))
        return false;
    return unpack_tags(reading, &survey, header);
}
