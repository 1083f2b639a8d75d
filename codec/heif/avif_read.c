#include <avif/avif.h>
#include <math.h>

#include "codec/heif/boxes.h"
#include "codec/reader.h"
#include "config.h"

enum {
    BAND_ROWS = 96,
    CHROMA_REACH = 2,     /* Rows beyond a band that enlarging its chroma looks at. */
    BOXES_BYTES = 1 << 16 /* The boxes that describe an image come first, and are short. */
};

static bool explain(const struct reading *reading, avifResult result)
{
    return result == AVIF_RESULT_OK || reading_damaged(reading, avifResultToString(result));
}

/* Returns a decoder either way. */
static avifDecoder *open_file(const struct reading *reading, avifResult *result)
{
    avifDecoder *decoder = avifDecoderCreate();
    decoder->strictFlags = AVIF_STRICT_DISABLED;
    decoder->imageDimensionLimit = 0;
    decoder->maxThreads = 1 + reading->spare_cores;
    *result = avifDecoderSetIOMemory(decoder, reading->file.data, reading->file.size);
    if (*result == AVIF_RESULT_OK)
        *result = avifDecoderParse(decoder);
    return decoder;
}

/*
 * libavif is the faster, and alone reads sequences. But it refuses some stills that libheif reads,
 * and before 1.0 it overlooks the alpha of a grid whose tiles each have their own.
 */
static bool needs_libheif(struct bytes file, const avifDecoder *decoder, avifResult result)
{
    static const char alpha[] = "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha";
    if (result != AVIF_RESULT_OK)
        return result == AVIF_RESULT_BMFF_PARSE_FAILED;
    return decoder->imageCount == 1 && !decoder->alphaPresent &&
           memmem(file.data, min_size(file.size, BOXES_BYTES), alpha, sizeof alpha);
}

#if HAVE_HEIC
extern const struct reader heic_reader;
static const struct reader *const libheif = &heic_reader;
#else
static const struct reader *const libheif = NULL;
#endif

/* The turn and then the mirroring, as an EXIF orientation. EXIF's own does not count in AVIF. */
static int orientation_of(const avifImage *image)
{
    static const uint8_t orientations[3][4] = {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}};
    const int turns = image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle & 3 : 0;
    const uint8_t axis = *(const uint8_t *)&image->imir; /* Its name differs between releases. */
    return orientations[image->transformFlags & AVIF_TRANSFORM_IMIR ? 1 + (axis & 1) : 0][turns];
}

static double fraction(uint32_t numerator, uint32_t denominator)
{
    return denominator ? (double)(int32_t)numerator / denominator : -1;
}

/* The "clean aperture" is given from the centre. libavif refuses one that starts in mid-pixel. */
static avifCropRect visible_area(const avifImage *image)
{
    const avifCleanApertureBox *box = &image->clap;
    const double width = round(fraction(box->widthN, box->widthD));
    const double height = round(fraction(box->heightN, box->heightD));
    const double x = floor(fraction(box->horizOffN, box->horizOffD) + (image->width - width) / 2);
    const double y = floor(fraction(box->vertOffN, box->vertOffD) + (image->height - height) / 2);
    if (image->transformFlags & AVIF_TRANSFORM_CLAP && width >= 1 && height >= 1 && x >= 0 &&
        y >= 0 && x + width <= image->width && y + height <= image->height)
        return (avifCropRect){(uint32_t)x, (uint32_t)y, (uint32_t)width, (uint32_t)height};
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
    const uint64_t plays = track_plays(reading->file); /* libavif tells it only from 1.0 on. */
    header->plays = plays <= MAX_PLAYS ? (int)plays : 0;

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
    header_name_decoder(header, "libavif");
    avifResult result;
    avifDecoder *decoder = open_file(reading, &result);
    bool ok;
    if (strstr(decoder->diag.error, "too large"))
        ok = error_set(reading->error, ERROR_TOO_LARGE,
                       "the image is larger than max_pixels or avif's %u pixels allow: %s",
                       decoder->imageSizeLimit, decoder->diag.error);
    else if (!needs_libheif(reading->file, decoder, result))
        ok = explain(reading, result) && describe(reading, decoder, header);
    else
        ok = libheif ? libheif->probe(reading, header)
                     : reading_unsupported(reading, "boxes that only libheif reads");
    avifDecoderDestroy(decoder);
    return ok;
}

/* Converts the rows from `top` on, with their neighbours, into `rgb`; copies what is visible. */
static avifResult convert_band(const avifImage *image, int top, avifImage *view, avifRGBImage rgb,
                               struct image to)
{
    const avifCropRect area = visible_area(image);
    const int first = max_int((int)area.y + top - CHROMA_REACH, 0) & ~1;
    const int end = min_int((int)area.y + top + BAND_ROWS + CHROMA_REACH, (int)image->height);
    rgb.height = (uint32_t)(end - first);
    avifResult result = avifImageSetViewRect(
        view, image, &(avifCropRect){0, (uint32_t)first, rgb.width, rgb.height});
    if (result == AVIF_RESULT_OK)
        result = avifImageYUVToRGB(view, &rgb);
    if (result != AVIF_RESULT_OK)
        return result;

    struct image from = {rgb.pixels, rgb.rowBytes, .channels = (int)avifRGBImagePixelSize(&rgb)};
    from.pixels =
        image_row(from, (int)area.y + top - first) + (size_t)area.x * (size_t)from.channels;
    to.pixels = image_row(to, top);
    to.height = min_int(BAND_ROWS, to.height - top);
    image_copy(to, from);
    return result;
}

static bool convert(const struct reading *reading, const avifDecoder *decoder, struct page page,
                    struct image to)
{
    const avifImage *image = decoder->image;
    const avifCropRect area = visible_area(image);
    if (area.width != (uint32_t)to.width || area.height != (uint32_t)to.height)
        return reading_damaged(reading, "its pixels and its header differ in size");

    /* libyuv's vector code makes only RGBA, so that is made a band at a time, in the cache. */
    const bool wide = page.flags & PAGE_WIDE;
    const int channels = wide ? page.frame.shape.channels : 4;
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, image);
    rgb.depth = wide ? 16 : 8;
    rgb.format = channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.height = (uint32_t)min_int(BAND_ROWS + 2 * CHROMA_REACH + 1, (int)image->height);
    avifRGBImageAllocatePixels(&rgb);
    avifImage *view = avifImageCreateEmpty();
    avifResult result = AVIF_RESULT_OK;
    for (int top = 0; result == AVIF_RESULT_OK && top < to.height; top += BAND_ROWS)
        result = convert_band(image, top, view, rgb, to);
    avifImageDestroy(view);
    avifRGBImageFreePixels(&rgb);
    return explain(reading, result);
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    if (libheif && strcmp(header->decoder, "libavif") != 0)
        return libheif->decode(reading, header, reduction, pages);
    avifResult result;
    avifDecoder *decoder = open_file(reading, &result);
    bool ok = explain(reading, result);
    for (int i = 0; ok && i < header->page_count; i++)
        ok = explain(reading, avifDecoderNextImage(decoder)) &&
             convert(reading, decoder, header->pages[i], pages[i]);
    avifDecoderDestroy(decoder);
    return ok;
}

const struct reader avif_reader = {probe, decode};
