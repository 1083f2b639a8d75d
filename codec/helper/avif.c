#include <avif/avif.h>

#include "codec/helper/helper.h"

static bool explain(const struct reading *reading, const avifDecoder *decoder, avifResult result)
{
    if (result == AVIF_RESULT_OK)
        return true;
    if (strstr(decoder->diag.error, "too large"))
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image is beyond the avif decoder's limit of %u pixels (see also "
                         "max_pixels): %s",
                         decoder->imageSizeLimit, decoder->diag.error);
    return reading_damaged(reading, avifResultToString(result));
}

static avifDecoder *open_file(const struct reading *reading)
{
    avifDecoder *decoder = avifDecoderCreate();
    decoder->strictFlags = AVIF_STRICT_DISABLED;
    decoder->imageDimensionLimit = 0;
    avifResult result = avifDecoderSetIOMemory(decoder, reading->file.data, reading->file.size);
    if (result == AVIF_RESULT_OK)
        result = avifDecoderParse(decoder);
    if (explain(reading, decoder, result))
        return decoder;
    avifDecoderDestroy(decoder);
    return NULL;
}

/* The turn and then the mirroring, as an EXIF orientation. EXIF's own does not count in AVIF. */
static int orientation_of(const avifImage *image)
{
    static const uint8_t orientations[3][4] = {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}};
    const int turns = image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle & 3 : 0;
    const uint8_t axis = *(const uint8_t *)&image->imir; /* Its name differs between releases. */
    return orientations[image->transformFlags & AVIF_TRANSFORM_IMIR ? 1 + (axis & 1) : 0][turns];
}

/* Cropping follows the conversion to RGB, so the rules for subsampled planes do not apply. */
static avifCropRect visible_area(const avifImage *image)
{
    avifCropRect crop;
    avifDiagnostics ignored;
    if (image->transformFlags & AVIF_TRANSFORM_CLAP &&
        avifCropRectConvertCleanApertureBox(&crop, &image->clap, image->width, image->height,
                                            AVIF_PIXEL_FORMAT_YUV444, &ignored))
        return crop;
    return (avifCropRect){0, 0, image->width, image->height};
}

static bool describe(const struct reading *reading, const avifDecoder *decoder,
                     struct header *header)
{
    const avifImage *image = decoder->image;
    const avifCropRect area = visible_area(image);
    header->cicp =
        (struct cicp){(uint8_t)image->colorPrimaries, (uint8_t)image->transferCharacteristics};
    const bool wide = image->depth > 8 && cicp_is_hdr(header->cicp);
    const bool gray = image->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 && !wide;
    struct page page =
        page_of(area.width, area.height, (gray ? 1 : 3) + (decoder->alphaPresent != 0),
                wide               ? PAGE_WIDE
                : image->depth > 8 ? PAGE_ROUNDED
                                   : 0);
    if (image->matrixCoefficients == AVIF_MATRIX_COEFFICIENTS_IDENTITY)
        page.flags |= PAGE_LOSSLESS; /* Encoders use plain RGB for nothing else. */
    page.frame.orientation = orientation_of(image);

    for (int i = 0; i < decoder->imageCount; i++) {
        avifImageTiming timing;
        if (decoder->imageCount > 1 &&
            avifDecoderNthImageTiming(decoder, (uint32_t)i, &timing) == AVIF_RESULT_OK)
            page.frame.delay_ms =
                delay_from_fraction(timing.durationInTimescales, timing.timescale);
        if (!header_add_page(reading, header, page))
            return false;
    }
    return header_keep_tag(reading, image->icc.data, image->icc.size, &header->icc) &&
           header_keep_tag(reading, image->exif.data, image->exif.size, &header->exif) &&
           header_keep_tag(reading, image->xmp.data, image->xmp.size, &header->xmp);
}

static bool probe(const struct reading *reading, struct header *header)
{
    avifDecoder *decoder = open_file(reading);
    if (!decoder)
        return false;
    const bool ok = describe(reading, decoder, header);
    avifDecoderDestroy(decoder);
    return ok;
}

static bool convert(const struct reading *reading, const avifDecoder *decoder, struct page page,
                    struct image to)
{
    const avifImage *image = decoder->image;
    const avifCropRect area = visible_area(image);
    if (area.width != (uint32_t)to.width || area.height != (uint32_t)to.height)
        return reading_damaged(reading, "its pixels and its header differ in size");

    /* libyuv's vector code makes only RGBA. */
    const bool wide = page.flags & PAGE_WIDE;
    const int channels = wide ? page.frame.shape.channels : 4;
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, image);
    rgb.depth = wide ? 16 : 8;
    rgb.format = channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    avifRGBImageAllocatePixels(&rgb);
    const avifResult result = avifImageYUVToRGB(image, &rgb);
    if (result == AVIF_RESULT_OK) {
        struct image from = {rgb.pixels, rgb.rowBytes, to.width, to.height, channels << wide};
        from.pixels = image_row(from, (int)area.y) + (size_t)area.x * (size_t)from.channels;
        image_copy(to, from);
    }
    avifRGBImageFreePixels(&rgb);
    return explain(reading, decoder, result);
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    avifDecoder *decoder = open_file(reading);
    if (!decoder)
        return false;
    bool ok = true;
    for (int i = 0; ok && i < header->page_count; i++)
        ok = explain(reading, decoder, avifDecoderNextImage(decoder)) &&
             convert(reading, decoder, header->pages[i], pages[i]);
    avifDecoderDestroy(decoder);
    return ok;
}

const struct reader avif_reader = {probe, decode};
