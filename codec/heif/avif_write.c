#include "codec/heif/avif_write.h"

#include <avif/avif.h>

#include "codec/common/content.h"
#include "codec/heif/edit_list.h"

/* libaom's speeds, of 0 to 10. Its tools for text do harm at 8 and nothing at 9. */
static const struct {
    int photo, drawing, sequence;
} speeds[] = {[EFFORT_FAST] = {9, 9, 9}, [EFFORT_NORMAL] = {8, 7, 8}, [EFFORT_BEST] = {6, 6, 6}};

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

/* libavif 1.0's own scale, which earlier releases lack. */
static int quantizer_for(const struct encode_options *options)
{
    return options->lossless ? AVIF_QUANTIZER_LOSSLESS
                             : ((100 - options->quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
}

/* They code a photo's finest detail more coarsely. The slower speeds do best with flatter ones. */
static void use_quantization_matrices(avifEncoder *encoder, enum effort effort)
{
    avifEncoderSetCodecSpecificOption(encoder, "color:enable-qm", "1");
    avifEncoderSetCodecSpecificOption(encoder, "color:qm-min", effort == EFFORT_FAST ? "5" : "8");
    avifEncoderSetCodecSpecificOption(encoder, "color:qm-max", effort == EFFORT_FAST ? "9" : "12");
}

static void configure(const struct encoding *encoding, avifEncoder *encoder)
{
    const enum effort effort = encoding->options.effort;
    const int quantizer = quantizer_for(&encoding->options);
    encoder->minQuantizer = encoder->maxQuantizer = quantizer;
    /* Errors in alpha show as a halo. A third of the quantiser still saves most of its bytes. */
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = quantizer / 3;
    encoder->timescale = 1000;
    if (!avif_may_copy_blocks(encoding))
        avifEncoderSetCodecSpecificOption(encoder, "enable-intrabc", "0");

    if (encoding->frame_count > 1) {
        encoder->speed = speeds[effort].sequence;
    } else if (image_is_drawing(encoding->frames[0])) {
        encoder->speed = speeds[effort].drawing;
        /* libaom's own test for screen content misses anti-aliased text. */
        avifEncoderSetCodecSpecificOption(encoder, "color:tune-content", "screen");
    } else {
        encoder->speed = speeds[effort].photo;
        if (quantizer > AVIF_QUANTIZER_LOSSLESS)
            use_quantization_matrices(encoder, effort);
    }
}

static bool check(const struct encoding *encoding, avifResult result)
{
    return result == AVIF_RESULT_OK || encoding_failed(encoding, avifResultToString(result));
}

static bool add_frame(const struct encoding *encoding, int index, avifEncoder *encoder)
{
    struct image pixels = encoding->frames[index];
    avifImage *image = avifImageCreate((uint32_t)pixels.width, (uint32_t)pixels.height, 8,
                                       pixel_format(&encoding->options, pixels.channels));
    struct pool scratch = {0};
    struct encoding one_frame = *encoding;
    one_frame.pool = &scratch;
    if (pixels.channels < 3)
        pixels = encoding_repack(&one_frame, pixels, pixels.channels + 2);

    const bool still = encoding->frame_count == 1;
    const uint64_t ms = still ? 1 : (uint64_t)encoding->timing[index].delay_ms;
    const bool ok = pixels.pixels && check(encoding, import(encoding, pixels, image)) &&
                    check(encoding, avifEncoderAddImage(encoder, image, ms,
                                                        still ? AVIF_ADD_IMAGE_FLAG_SINGLE : 0));
    pool_free(&scratch);
    avifImageDestroy(image);
    return ok;
}

enum verdict avif_encode(const struct encoding *encoding)
{
    avifEncoder *encoder = avifEncoderCreate();
    configure(encoding, encoder);
    bool ok = encoding_check_animation(encoding);
    for (int i = 0; ok && i < encoding->frame_count; i++)
        ok = add_frame(encoding, i, encoder);

    avifRWData file = AVIF_DATA_EMPTY;
    ok = ok && check(encoding, avifEncoderFinish(encoder, &file));
    avifEncoderDestroy(encoder);
    ok = ok && buffer_append(encoding->out, file.data, file.size, encoding->error);
    avifRWDataFree(&file);
    if (ok && encoding->frame_count > 1 && encoding->plays > 0)
        ok = sequence_limit_plays(encoding->out, encoding->plays, encoding->error);
    return done_or_failed(ok);
}
