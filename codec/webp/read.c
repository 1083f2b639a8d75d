#include <webp/decode.h>
#include <webp/demux.h>

#include "codec/common/canvas.h"
#include "codec/reader.h"

enum {
    BITSTREAM_LOSSLESS = 2
};

static WebPDemuxer *open_file(const struct reading *reading, WebPDemuxState *state)
{
    const WebPData data = {reading->file.data, reading->file.size};
    WebPDemuxer *demuxer = WebPDemuxPartial(&data, state);
    if (!demuxer)
        reading_damaged(reading, "its chunks are cut off or invalid");
    return demuxer;
}

static bool keep_chunk(const struct reading *reading, const WebPDemuxer *demuxer, const char *name,
                       struct bytes *tag)
{
    WebPChunkIterator it;
    return !WebPDemuxGetChunk(demuxer, name, 1, &it) ||
           header_keep_tag(reading, it.chunk.bytes, it.chunk.size, tag);
}

static bool describe(const struct reading *reading, const WebPDemuxer *demuxer,
                     struct header *header)
{
    const uint32_t flags = WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS);
    struct page page = page_of(WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH),
                               WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT), 3, 0);
    header->animated = flags & ANIMATION_FLAG;
    header->plays = header->animated ? (int)WebPDemuxGetI(demuxer, WEBP_FF_LOOP_COUNT) : 0;

    WebPIterator frame;
    bool more = WebPDemuxGetFrame(demuxer, 1, &frame);
    if (more && (frame.has_alpha || (header->animated && flags & ALPHA_FLAG) ||
                 frame.width < page.frame.shape.width || frame.height < page.frame.shape.height))
        page.frame.shape.channels = 4;
    /* A frame's lossless pixels or alpha; in an animation, also the canvas and the patch. */
    header->decoder_bytes = shape_pixels(page.frame.shape) * (header->animated ? 13 : 5);
    for (; more; more = WebPDemuxNextFrame(&frame)) {
        WebPBitstreamFeatures features = {0};
        WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
        page.flags = features.format == BITSTREAM_LOSSLESS ? PAGE_LOSSLESS : 0;
        page.frame.delay_ms = min_int(frame.duration, MAX_DELAY_MS);
        if (!header_add_page(reading, header, page))
            return false;
    }
    return keep_chunk(reading, demuxer, "ICCP", &header->icc) &&
           keep_chunk(reading, demuxer, "EXIF", &header->exif) &&
           keep_chunk(reading, demuxer, "XMP ", &header->xmp);
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "libwebp");
    WebPDemuxState state;
    WebPDemuxer *demuxer = open_file(reading, &state);
    bool ok = demuxer && describe(reading, demuxer, header);
    if (ok && header->animated && reading->options->all_frames && state != WEBP_DEMUX_DONE)
        ok = reading_incomplete(reading, "it ends early");
    WebPDemuxDelete(demuxer);
    return ok;
}

static bool decode_frame(const struct reading *reading, const WebPIterator *frame,
                         struct image image)
{
    const WebPData data = frame->fragment;
    WebPDecoderConfig config;
    WebPInitDecoderConfig(&config);
    config.options.use_threads = reading->spare_cores > 0;
    config.output.colorspace = image.channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){image.pixels, (int)image.stride, image_bytes(image)};
    if (WebPDecode(data.bytes, data.size, &config) == VP8_STATUS_OK)
        return true;
    if (!reading_incomplete(reading, frame->complete ? "its coded data is wrong" : "it ends early"))
        return false;

    /* The incremental decoder delivers every row that it can. */
    image_clear(image);
    WebPIDecoder *decoder =
        WebPINewRGB(config.output.colorspace, image.pixels, image_bytes(image), (int)image.stride);
    if (decoder)
        WebPIUpdate(decoder, data.bytes, data.size);
    WebPIDelete(decoder);
    return true;
}

static bool decode_animation(const struct reading *reading, WebPIterator *frame, int count,
                             const struct image *pages)
{
    const struct image canvas = canvas_make(reading, image_shape(pages[0]));
    struct patch patch = {.image =
                              canvas_make(reading, (struct shape){canvas.width, canvas.height, 4})};
    if (!canvas.pixels || !patch.image.pixels)
        return false;
    for (int i = 0; i < count; i++, WebPDemuxNextFrame(frame)) {
        patch.image.width = min_int(frame->width, canvas.width);
        patch.image.height = min_int(frame->height, canvas.height);
        patch.x = frame->x_offset;
        patch.y = frame->y_offset;
        patch.blends = frame->has_alpha && frame->blend_method == WEBP_MUX_BLEND;
        patch.disposal =
            frame->dispose_method == WEBP_MUX_DISPOSE_BACKGROUND ? DISPOSE_CLEAR : DISPOSE_KEEP;
        if (!decode_frame(reading, frame, patch.image))
            return false;
        canvas_show(canvas, patch, pages[i]);
    }
    return true;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    WebPDemuxState state;
    WebPDemuxer *demuxer = open_file(reading, &state);
    if (!demuxer)
        return false;
    WebPIterator frame;
    WebPDemuxGetFrame(demuxer, 1, &frame);
    const bool ok = header->animated ? decode_animation(reading, &frame, header->page_count, pages)
                                     : decode_frame(reading, &frame, pages[0]);
    WebPDemuxDelete(demuxer);
    return ok;
}

const struct reader webp_reader = {probe, decode};
