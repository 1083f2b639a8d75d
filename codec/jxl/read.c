/* JPEG XL, by libjxl. */
#include <jxl/decode.h>
#include <jxl/thread_parallel_runner.h>
#include <jxl/version.h>

#include "codec/jxl/jxl.h"
#include "codec/reader.h"

/* Before 0.9, the functions for colour took a pixel format too. */
#if JPEGXL_MAJOR_VERSION == 0 && JPEGXL_MINOR_VERSION < 9
#define COLOR_OF(decoder, target) decoder, NULL, target
#else
#define COLOR_OF(decoder, target) decoder, target
#endif

enum {
    MAX_BOX_BYTES = 1 << 20,
    /* Measured with libjxl 0.7, which keeps four bytes a sample, of several layers at a time. */
    BASE_BYTES = 16 << 20,
    BYTES_PER_THREAD = 3 << 20,
    STILL_BYTES_PER_SAMPLE = 14,
    LAYERED_BYTES_PER_SAMPLE = 28
};

static JxlDecoder *open_decoder(const struct reading *reading, int events)
{
    JxlDecoder *decoder = JxlDecoderCreate(NULL);
    JxlDecoderSubscribeEvents(decoder, events);
    JxlDecoderSetKeepOrientation(decoder, JXL_TRUE);
    JxlDecoderSetUnpremultiplyAlpha(decoder, JXL_TRUE);
    JxlDecoderSetDecompressBoxes(decoder, JXL_TRUE);
    JxlDecoderSetInput(decoder, reading->file.data, reading->file.size);
    return decoder;
}

/* A lossy file is in a space of its own, which libjxl converts to any space but a profile's. */
static void ask_for_srgb_if_need_be(JxlDecoder *decoder)
{
    JxlBasicInfo info;
    JxlColorEncoding color;
    JxlDecoderGetBasicInfo(decoder, &info);
    if (info.uses_original_profile ||
        JxlDecoderGetColorAsEncodedProfile(COLOR_OF(decoder, JXL_COLOR_PROFILE_TARGET_ORIGINAL),
                                           &color) == JXL_DEC_SUCCESS)
        return;
    JxlColorEncoding srgb = {.color_space = info.num_color_channels == 1 ? JXL_COLOR_SPACE_GRAY
                                                                         : JXL_COLOR_SPACE_RGB,
                             .white_point = JXL_WHITE_POINT_D65,
                             .primaries = JXL_PRIMARIES_SRGB,
                             .transfer_function = JXL_TRANSFER_FUNCTION_SRGB};
    JxlDecoderSetPreferredColorProfile(decoder, &srgb);
}

/* Its numbers are H.273's, but for P3, which there includes its white point. */
static bool to_cicp(const JxlColorEncoding *color, struct cicp *cicp)
{
    const int display_p3 = 12;
    const int primaries = color->color_space == JXL_COLOR_SPACE_GRAY ? JXL_PRIMARIES_SRGB
                          : color->primaries == JXL_PRIMARIES_P3     ? display_p3
                                                                     : (int)color->primaries;
    if (color->white_point != JXL_WHITE_POINT_D65 || primaries == JXL_PRIMARIES_CUSTOM ||
        color->transfer_function == JXL_TRANSFER_FUNCTION_GAMMA)
        return false;
    if (primaries != JXL_PRIMARIES_SRGB || color->transfer_function != JXL_TRANSFER_FUNCTION_SRGB)
        *cicp = (struct cicp){(uint8_t)primaries, (uint8_t)color->transfer_function};
    return true;
}

static bool read_color(const struct reading *reading, JxlDecoder *decoder, struct header *header)
{
    const JxlColorProfileTarget target = JXL_COLOR_PROFILE_TARGET_DATA;
    JxlColorEncoding color;
    ask_for_srgb_if_need_be(decoder);
    if (JxlDecoderGetColorAsEncodedProfile(COLOR_OF(decoder, target), &color) == JXL_DEC_SUCCESS &&
        to_cicp(&color, &header->cicp))
        return true;
    size_t size = 0;
    JxlDecoderGetICCProfileSize(COLOR_OF(decoder, target), &size);
    header->icc = BROKEN_ICC;
    if (size == 0 || size > MAX_TAG_BYTES)
        return true;
    uint8_t *icc = pool_alloc(reading->pool, size, reading->error);
    if (icc &&
        JxlDecoderGetColorAsICCProfile(COLOR_OF(decoder, target), icc, size) == JXL_DEC_SUCCESS)
        header->icc = (struct bytes){icc, size};
    return icc != NULL;
}

static bool has_inks(const JxlDecoder *decoder, const JxlBasicInfo *info)
{
    JxlExtraChannelInfo channel;
    for (size_t i = 0; i < info->num_extra_channels; i++)
        if (JxlDecoderGetExtraChannelInfo(decoder, i, &channel) == JXL_DEC_SUCCESS &&
            channel.type == JXL_CHANNEL_BLACK)
            return true;
    return false;
}

/* A JPEG that has been packed anew has a box from which to restore it. */
static bool was_jpeg(struct bytes file)
{
    for (; file.size >= 8 && load_be32(file.data) >= 8;
         file = bytes_from(file, load_be32(file.data)))
        if (bytes_match(file, 4, LITERAL("jbrd")))
            return true;
    return false;
}

static bool add_frame(const struct reading *reading, JxlDecoder *decoder, struct header *header)
{
    JxlBasicInfo info;
    JxlFrameHeader frame;
    JxlDecoderGetBasicInfo(decoder, &info);
    JxlDecoderGetFrameHeader(decoder, &frame);
    if (has_inks(decoder, &info))
        return reading_unsupported(reading, "CMYK");

    const bool converted = header->icc.size > 0 || header->cicp.transfer != 0;
    const bool is_lossless = info.uses_original_profile && !was_jpeg(reading->file);
    header->depth = (int)info.bits_per_sample;
    header->plays = (int)min_size(info.animation.num_loops, MAX_PLAYS);
    header->animated = info.have_animation;
    struct page page = page_of(
        info.xsize, info.ysize, (int)info.num_color_channels + (info.alpha_bits > 0),
        page_depth_flags(reading, header->depth, converted) | (is_lossless ? PAGE_LOSSLESS : 0));
    page.frame.orientation = (int)info.orientation;
    if (info.have_animation)
        page.frame.delay_ms =
            delay_from_fraction((uint64_t)frame.duration * info.animation.tps_denominator,
                                info.animation.tps_numerator);
    if (!header_add_page(reading, header, page))
        return false;

    const size_t samples =
        jxl_group_pixels(page.frame.shape) * (3 + min_size(info.num_extra_channels, 256));
    header->decoder_bytes =
        BASE_BYTES + (size_t)BYTES_PER_THREAD * MAX_SPARE_CORES +
        min_size(samples, (size_t)1 << 36) *
            (info.have_animation ? LAYERED_BYTES_PER_SAMPLE : STILL_BYTES_PER_SAMPLE);
    return true;
}

/* The box whose content libjxl is writing to `tag`, if that is not NULL. */
struct box {
    struct bytes *tag;
    uint8_t *room;
};

static void end_box(JxlDecoder *decoder, struct box *box, struct header *header)
{
    if (!box->tag)
        return;
    *box->tag = (struct bytes){box->room, MAX_BOX_BYTES - JxlDecoderReleaseBoxBuffer(decoder)};
    /* EXIF starts with the offset of its TIFF structure, which some programs leave out. */
    const struct bytes structure = bytes_from(*box->tag, 4 + (uint64_t)load_be32(box->room));
    if (box->tag == &header->exif && structure.size > 0)
        header->exif = structure;
    box->tag = NULL;
}

static bool start_box(const struct reading *reading, JxlDecoder *decoder, struct box *box,
                      struct header *header)
{
    JxlBoxType type = {0};
    JxlDecoderGetBoxType(decoder, type, JXL_TRUE);
    struct bytes *tag = memcmp(type, "Exif", 4) == 0   ? &header->exif
                        : memcmp(type, "xml ", 4) == 0 ? &header->xmp
                                                       : NULL;
    if (!tag || tag->data || !(reading->options->keep_metadata || reading->options->describe))
        return true;
    *box = (struct box){tag, pool_alloc(reading->pool, MAX_BOX_BYTES, reading->error)};
    return box->room &&
           JxlDecoderSetBoxBuffer(decoder, box->room, MAX_BOX_BYTES) == JXL_DEC_SUCCESS;
}

static bool read_headers(const struct reading *reading, JxlDecoder *decoder, struct header *header)
{
    struct box box = {0};
    JxlDecoderStatus event;
    bool ok = true;
    do {
        event = JxlDecoderProcessInput(decoder);
        if (event == JXL_DEC_COLOR_ENCODING) {
            ok = read_color(reading, decoder, header);
        } else if (event == JXL_DEC_FRAME) {
            ok = add_frame(reading, decoder, header);
        } else if (event == JXL_DEC_BOX_NEED_MORE_OUTPUT) {
            JxlDecoderReleaseBoxBuffer(decoder);
            header->left_out |= box.tag == &header->exif ? METADATA_EXIF : METADATA_XMP;
            box.tag = NULL;
        } else {
            end_box(decoder, &box, header);
            ok = event != JXL_DEC_BOX || start_box(reading, decoder, &box, header);
        }
    } while (ok && event > JXL_DEC_NEED_MORE_INPUT);
    if (ok && header->page_count == 0)
        return reading_damaged(reading, "its header is cut off or invalid");
    return ok && (event == JXL_DEC_SUCCESS || !header->animated || !reading->options->all_frames ||
                  reading_incomplete(reading, "frames are missing"));
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "libjxl");
    JxlDecoder *decoder =
        open_decoder(reading, JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME | JXL_DEC_BOX);
    JxlDecoderCloseInput(decoder);
    const bool ok = read_headers(reading, decoder, header);
    JxlDecoderDestroy(decoder);
    return ok;
}

static bool set_target(JxlDecoder *decoder, struct page page, struct image image)
{
    const JxlPixelFormat format = {(uint32_t)page.frame.shape.channels,
                                   page.flags & PAGE_WIDE ? JXL_TYPE_UINT16 : JXL_TYPE_UINT8,
                                   JXL_NATIVE_ENDIAN, image.stride};
    return JxlDecoderSetImageOutBuffer(decoder, &format, image.pixels, image_bytes(image)) ==
           JXL_DEC_SUCCESS;
}

static bool read_frames(const struct reading *reading, JxlDecoder *decoder,
                        const struct header *header, const struct image *pages)
{
    for (int done = 0; done < header->page_count;) {
        const JxlDecoderStatus event = JxlDecoderProcessInput(decoder);
        if (event == JXL_DEC_COLOR_ENCODING) {
            ask_for_srgb_if_need_be(decoder);
        } else if (event == JXL_DEC_FULL_IMAGE) {
            done++;
        } else if (event == JXL_DEC_NEED_MORE_INPUT) {
            if (reading->options->partial)
                JxlDecoderFlushImage(decoder);
            return reading_incomplete(reading, "it ends early");
        } else if (event != JXL_DEC_NEED_IMAGE_OUT_BUFFER ||
                   !set_target(decoder, header->pages[done], pages[done])) {
            return reading_damaged(reading, "its coded data is wrong");
        }
    }
    return true;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    JxlDecoder *decoder = open_decoder(reading, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE);
    void *threads = reading->spare_cores > 0
                        ? JxlThreadParallelRunnerCreate(NULL, 1 + (size_t)reading->spare_cores)
                        : NULL;
    if (threads)
        JxlDecoderSetParallelRunner(decoder, JxlThreadParallelRunner, threads);
    const bool ok = read_frames(reading, decoder, header, pages);
    JxlDecoderDestroy(decoder);
    JxlThreadParallelRunnerDestroy(threads);
    return ok;
}

const struct reader jxl_reader = {probe, decode};
