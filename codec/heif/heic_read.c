#include <libheif/heif.h>

#include "codec/heif/hevc.h"
#include "codec/reader.h"

struct heic {
    struct heif_context *context;
    struct heif_image_handle *primary;
};

static bool explain(const struct reading *reading, struct heif_error outcome)
{
    if (outcome.code == heif_error_Ok)
        return true;
    if (outcome.subcode == heif_suberror_Security_limit_exceeded)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image is beyond the heic decoder's limits (see also max_pixels): %s",
                         outcome.message);
    if (outcome.code == heif_error_Unsupported_feature ||
        outcome.code == heif_error_Unsupported_filetype)
        return reading_unsupported(reading, outcome.message);
    return reading_damaged(reading, outcome.message);
}

static bool open_file(const struct reading *reading, struct heic *heic)
{
    *heic = (struct heic){heif_context_alloc(), NULL};
    return explain(reading, heif_context_read_from_memory_without_copy(
                                heic->context, reading->file.data, reading->file.size, NULL)) &&
           explain(reading, heif_context_get_primary_image_handle(heic->context, &heic->primary));
}

static void close_file(struct heic *heic)
{
    heif_image_handle_release(heic->primary);
    heif_context_free(heic->context);
}

static bool read_color(const struct reading *reading, const struct heif_image_handle *image,
                       struct header *header)
{
    struct heif_color_profile_nclx *nclx;
    if (heif_image_handle_get_nclx_color_profile(image, &nclx).code == heif_error_Ok) {
        header->cicp = (struct cicp){nclx->color_primaries, nclx->transfer_characteristics};
        heif_nclx_color_profile_free(nclx);
    }
    const size_t size = heif_image_handle_get_raw_color_profile_size(image);
    void *icc = pool_alloc(reading->pool, size, reading->error);
    return icc &&
           (size == 0 || (explain(reading, heif_image_handle_get_raw_color_profile(image, icc)) &&
                          header_keep_tag(reading, icc, size, &header->icc)));
}

static bool read_metadata(const struct reading *reading, const struct heif_image_handle *image,
                          struct header *header)
{
    heif_item_id ids[16];
    const int count =
        heif_image_handle_get_list_of_metadata_block_IDs(image, NULL, ids, COUNT_OF(ids));
    for (int i = 0; i < count; i++) {
        const bool is_exif =
            strcmp(heif_image_handle_get_metadata_type(image, ids[i]), "Exif") == 0;
        const char *type = heif_image_handle_get_metadata_content_type(image, ids[i]);
        const size_t size = heif_image_handle_get_metadata_size(image, ids[i]);
        if (size < 4 || (!is_exif && strcmp(type, "application/rdf+xml") != 0))
            continue;
        uint8_t *data = pool_alloc(reading->pool, size, reading->error);
        if (!data || !explain(reading, heif_image_handle_get_metadata(image, ids[i], data)))
            return false;
        /* EXIF starts with the count of bytes to skip. */
        const struct bytes tag =
            bytes_from((struct bytes){data, size}, is_exif ? 4 + (uint64_t)load_be32(data) : 0);
        if (!header_keep_tag(reading, tag.data, tag.size, is_exif ? &header->exif : &header->xmp))
            return false;
    }
    return true;
}

static bool describe(const struct reading *reading, const struct heif_image_handle *image,
                     struct header *header)
{
    if (!read_color(reading, image, header) ||
        (reading->options->keep_metadata && !read_metadata(reading, image, header)))
        return false;
    const bool turned = reading->options->autorotate;
    struct page page = page_of(
        (uint32_t)(turned ? heif_image_handle_get_width : heif_image_handle_get_ispe_width)(image),
        (uint32_t)(turned ? heif_image_handle_get_height
                          : heif_image_handle_get_ispe_height)(image),
        heif_image_handle_has_alpha_channel(image) ? 4 : 3,
        heif_image_handle_is_premultiplied_alpha(image) ? PAGE_PREMULTIPLIED : 0);
    if (heif_image_handle_get_luma_bits_per_pixel(image) > 8)
        page.flags |= cicp_is_hdr(header->cicp) ? PAGE_WIDE : PAGE_ROUNDED;
    page.frame.orientation = 1; /* libheif makes the turn, which the EXIF only repeats. */
    return header_add_page(reading, header, page);
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "libheif");
    header->most.rough = true;
    struct heic heic;
    const bool ok = open_file(reading, &heic) && describe(reading, heic.primary, header);
    close_file(&heic);
    return ok;
}

/* From little-endian samples of `depth` bits to 16 or 8. */
static void rescale(struct image to, struct image from, int depth, bool wide)
{
    const float gain = (wide ? 65535.0f : 255.0f) / (float)((1 << depth) - 1);
    const int count = to.width * to.channels >> wide;
    for (int y = 0; y < to.height; y++) {
        const uint8_t *samples = image_row(from, y);
        uint8_t *row = image_row(to, y);
        for (int i = 0; i < count; i++) {
            const int sample = (int)((float)load_le16(samples + 2 * i) * gain + 0.5f);
            if (wide)
                ((uint16_t *)row)[i] = (uint16_t)sample;
            else
                row[i] = (uint8_t)sample;
        }
    }
}

static bool copy_pixels(const struct reading *reading, struct heif_image *image, struct page page,
                        struct image to)
{
    int stride;
    uint8_t *pixels = heif_image_get_plane(image, heif_channel_interleaved, &stride);
    const struct image from = {pixels, (size_t)stride,
                               heif_image_get_width(image, heif_channel_interleaved),
                               heif_image_get_height(image, heif_channel_interleaved), to.channels};
    if (!pixels || from.width < to.width || from.height < to.height)
        return reading_damaged(reading, "its pixels and its header differ in size");
    if (page.flags & (PAGE_WIDE | PAGE_ROUNDED))
        rescale(to, from, heif_image_get_bits_per_pixel_range(image, heif_channel_interleaved),
                page.flags & PAGE_WIDE);
    else
        image_copy(to, from);
    return true;
}

static bool decode_any(const struct reading *reading, const struct heic *heic, struct page page,
                       struct image to)
{
    static const enum heif_chroma layouts[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
    const bool deep = page.flags & (PAGE_WIDE | PAGE_ROUNDED);
    struct heif_decoding_options *options = heif_decoding_options_alloc();
    options->ignore_transformations = !reading->options->autorotate;
    struct heif_image *image = NULL;
    const bool ok =
        explain(reading,
                heif_decode_image(heic->primary, &image, heif_colorspace_RGB,
                                  layouts[deep][page.frame.shape.channels == 4], options)) &&
        copy_pixels(reading, image, page, to);
    heif_image_release(image);
    heif_decoding_options_free(options);
    return ok;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    if (pages[0].channels == 3 && hevc_decode(reading, reduction, pages[0]))
        return true;
    struct heic heic;
    const bool ok =
        open_file(reading, &heic) && decode_any(reading, &heic, header->pages[0], pages[0]);
    close_file(&heic);
    return ok;
}

const struct reader heic_reader = {probe, decode};
