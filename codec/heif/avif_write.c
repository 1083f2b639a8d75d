#include "codec/heif/avif_write.h"

#include <avif/avif.h>

enum {
    SPEED = 9 /* Of 0 to 10. Slower settings take several times as long, to save a few percent. */
};

static avifPixelFormat pixel_format(const struct encode_options *options, int channels)
{
    if (channels < 3)
        return AVIF_PIXEL_FORMAT_YUV400;
    if (options->lossless || options->subsampling == SUBSAMPLING_444)
        return AVIF_PIXEL_FORMAT_YUV444;
    return options->subsampling == SUBSAMPLING_422 ? AVIF_PIXEL_FORMAT_YUV422
                                                   : AVIF_PIXEL_FORMAT_YUV420;
}

static avifResult import(const struct encoding *encoding, struct image pixels, avifImage *image)
{
    const bool plain_rgb =
        encoding->options.lossless && image->yuvFormat == AVIF_PIXEL_FORMAT_YUV444;
    image->colorPrimaries = AVIF_COLOR_PRIMARIES_BT709;
    image->transferCharacteristics = AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    image->matrixCoefficients =
        plain_rgb ? AVIF_MATRIX_COEFFICIENTS_IDENTITY : AVIF_MATRIX_COEFFICIENTS_BT601;
    const struct metadata *kept = &encoding->metadata;
    if (kept->icc.size > 0) {
        image->colorPrimaries = AVIF_COLOR_PRIMARIES_UNSPECIFIED;
        image->transferCharacteristics = AVIF_TRANSFER_CHARACTERISTICS_UNSPECIFIED;
        avifImageSetProfileICC(image, kept->icc.data, kept->icc.size);
    }
    if (kept->exif.size > 0)
        avifImageSetMetadataExif(image, kept->exif.data, kept->exif.size);
    if (kept->xmp.size > 0)
        avifImageSetMetadataXMP(image, kept->xmp.data, kept->xmp.size);

    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, image);
    rgb.format = pixels.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.avoidLibYUV = encoding->options.lossless;
    rgb.pixels = pixels.pixels;
    rgb.rowBytes = (uint32_t)pixels.stride;
    return avifImageRGBToYUV(image, &rgb);
}

static avifResult encode(const struct encode_options *options, const avifImage *image,
                         avifRWData *file)
{
    avifEncoder *encoder = avifEncoderCreate();
    /* libavif 1.0's own scale, which earlier releases lack. */
    const int quantizer =
        options->lossless ? 0
                          : ((100 - options->quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->minQuantizer = encoder->maxQuantizer = quantizer;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
    encoder->speed = SPEED;
    const avifResult result = avifEncoderWrite(encoder, image, file);
    avifEncoderDestroy(encoder);
    return result;
}

enum verdict avif_encode(const struct encoding *encoding)
{
    struct image pixels = encoding->frames[0];
    const avifPixelFormat format = pixel_format(&encoding->options, pixels.channels);
    if (pixels.channels < 3)
        pixels = encoding_repack(encoding, pixels, pixels.channels + 2);
    if (!pixels.pixels)
        return VERDICT_FAILED;

    avifImage *image = avifImageCreate((uint32_t)pixels.width, (uint32_t)pixels.height, 8, format);
    avifRWData file = AVIF_DATA_EMPTY;
    avifResult result = import(encoding, pixels, image);
    if (result == AVIF_RESULT_OK)
        result = encode(&encoding->options, image, &file);
    const bool ok = result == AVIF_RESULT_OK
                        ? buffer_append(encoding->out, file.data, file.size, encoding->error)
                        : encoding_failed(encoding, avifResultToString(result));
    avifRWDataFree(&file);
    avifImageDestroy(image);
    return done_or_failed(ok);
}
