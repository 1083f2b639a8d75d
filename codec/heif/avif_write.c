#include "codec/heif/avif_write.h"

#include <avif/avif.h>

#include "codec/common/content.h"
#include "codec/common/pixels.h"
#include "codec/heif/edit_list.h"

enum {
    SMOOTHED_SIDE = 8
};

/* What libaom is tuned for. */
enum content {
    CONTENT_PHOTO,
    CONTENT_DRAWING,
    CONTENT_SEQUENCE
};

struct settings {
    enum content content;
    enum subsampling subsampling;
    int quantizer;
};

static enum content content_of(const struct encoding *encoding)
{
    if (encoding->frame_count > 1)
        return CONTENT_SEQUENCE;
    return image_is_drawing(encoding->frames[0]) ? CONTENT_DRAWING : CONTENT_PHOTO;
}

static struct settings choose_settings(const struct encoding *encoding)
{
    const struct encode_options *options = &encoding->options;
    const enum content content = content_of(encoding);
    if (options->lossless)
        return (struct settings){content, SUBSAMPLING_444, AVIF_QUANTIZER_LOSSLESS};

    /* libavif 1.0's own scale, which earlier releases lack. */
    const int quantizer = ((100 - options->quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    const struct image image = encoding->frames[0];
    const bool keeps_chroma =
        options->may_keep_chroma && options->subsampling == SUBSAMPLING_420 &&
        image.channels >= 3 &&
        (content == CONTENT_DRAWING || (content == CONTENT_PHOTO && image_has_sharp_colors(image)));
    if (!keeps_chroma)
        return (struct settings){content, options->subsampling, quantizer};
    /* Coarser steps pay for the chroma, so the file is about as large and looks better. */
    const int coarser = quantizer + min_int(quantizer / 5, 4);
    return (struct settings){content, SUBSAMPLING_444,
                             min_int(coarser, AVIF_QUANTIZER_WORST_QUALITY)};
}

/* Sets `mean` to that of the block's visible pixels, if it has any, and gives it to the others. */
static void smooth_block(struct image block, uint8_t mean[3])
{
    int sums[3] = {0}, count = 0;
    for (int y = 0; y < block.height; y++) {
        const uint8_t *pixel = image_row(block, y);
        for (int x = 0; x < block.width; x++, pixel += 4) {
            count += pixel[3] > 0;
            for (int c = 0; c < 3; c++)
                sums[c] += pixel[3] > 0 ? pixel[c] : 0;
        }
    }
    for (int c = 0; c < 3 && count > 0; c++)
        mean[c] = (uint8_t)(sums[c] / count);
    for (int y = 0; y < block.height; y++) {
        uint8_t *pixel = image_row(block, y);
        for (int x = 0; x < block.width; x++, pixel += 4)
            if (pixel[3] == 0)
                memcpy(pixel, mean, 3);
    }
}

/* An RGBA copy whose invisible pixels have colours that cost few bytes. NULL pixels: failed. */
static struct image smoothed_copy(const struct encoding *encoding, struct image image)
{
    const struct shape shape = {image.width, image.height, 4};
    const struct image copy =
        image_at(pool_alloc_raw(encoding->pool, shape_bytes(shape), encoding->error), shape);
    if (!copy.pixels)
        return copy;
    image_copy(copy, image);
    uint8_t mean[3] = {0};
    for (int y = 0; y < copy.height; y += SMOOTHED_SIDE)
        for (int x = 0; x < copy.width; x += SMOOTHED_SIDE)
            smooth_block((struct image){image_row(copy, y) + 4 * x, copy.stride,
                                        min_int(SMOOTHED_SIDE, copy.width - x),
                                        min_int(SMOOTHED_SIDE, copy.height - y), 4},
                         mean);
    return copy;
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

/* They code a photo's finest detail more coarsely. The slower speeds do best with flatter ones. */
static void use_quantization_matrices(avifEncoder *encoder, enum effort effort)
{
    avifEncoderSetCodecSpecificOption(encoder, "color:enable-qm", "1");
    avifEncoderSetCodecSpecificOption(encoder, "color:qm-min", effort == EFFORT_FAST ? "5" : "8");
    avifEncoderSetCodecSpecificOption(encoder, "color:qm-max", effort == EFFORT_FAST ? "9" : "12");
    if (effort != EFFORT_FAST) /* Its searches then weigh errors as the matrices do. */
        avifEncoderSetCodecSpecificOption(encoder, "color:dist-metric", "qm-psnr");
}

/*
 * From speed 7 up libaom guesses the sizes of blocks, which wastes bytes on smooth areas. A search
 * among few sizes and one transform takes about as long as speed 8, and makes a smaller file.
 */
static void search_narrowly(avifEncoder *encoder)
{
    encoder->speed = 6;
    avifEncoderSetCodecSpecificOption(encoder, "min-partition-size", "16");
    avifEncoderSetCodecSpecificOption(encoder, "enable-rect-partitions", "0");
    avifEncoderSetCodecSpecificOption(encoder, "enable-filter-intra", "0");
    avifEncoderSetCodecSpecificOption(encoder, "use-intra-dct-only", "1");
}

static void configure(const struct encoding *encoding, struct settings settings,
                      avifEncoder *encoder)
{
    /* libaom's speeds, of 0 to 10, by content. Its tools for text do harm at 8 and nothing at 9. */
    static const int speeds[][3] = {
        [EFFORT_FAST] = {9, 9, 9}, [EFFORT_NORMAL] = {8, 7, 8}, [EFFORT_BEST] = {6, 6, 6}};
    const enum effort effort = encoding->options.effort;
    const enum content content = settings.content;
    const int quantizer = settings.quantizer;
    encoder->minQuantizer = encoder->maxQuantizer = quantizer;
    /* Errors in alpha show as a halo. A third of the quantiser still saves most of its bytes. */
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = quantizer / 3;
    encoder->timescale = 1000;
    if (!avif_may_copy_blocks(encoding))
        avifEncoderSetCodecSpecificOption(encoder, "enable-intrabc", "0");

    encoder->speed = speeds[effort][content];
    /* libaom's own test for screen content misses anti-aliased text. */
    if (content == CONTENT_DRAWING)
        avifEncoderSetCodecSpecificOption(encoder, "color:tune-content", "screen");
    /* A mask is flat but for its edges, as a drawing is. */
    if (content != CONTENT_SEQUENCE)
        avifEncoderSetCodecSpecificOption(encoder, "alpha:tune-content", "screen");
    if (content == CONTENT_PHOTO && quantizer > AVIF_QUANTIZER_LOSSLESS) {
        use_quantization_matrices(encoder, effort);
        if (effort == EFFORT_NORMAL)
            search_narrowly(encoder);
    }
}

static bool check(const struct encoding *encoding, avifResult result)
{
    return result == AVIF_RESULT_OK || encoding_failed(encoding, avifResultToString(result));
}

static bool add_frame(const struct encoding *encoding, int index, enum subsampling subsampling,
                      avifEncoder *encoder)
{
    static const avifPixelFormat layouts[] = {[SUBSAMPLING_420] = AVIF_PIXEL_FORMAT_YUV420,
                                              [SUBSAMPLING_422] = AVIF_PIXEL_FORMAT_YUV422,
                                              [SUBSAMPLING_444] = AVIF_PIXEL_FORMAT_YUV444};
    struct image pixels = encoding->frames[index];
    avifImage *image =
        avifImageCreate((uint32_t)pixels.width, (uint32_t)pixels.height, 8,
                        pixels.channels < 3 ? AVIF_PIXEL_FORMAT_YUV400 : layouts[subsampling]);
    struct pool scratch = {0};
    struct encoding one_frame = *encoding;
    one_frame.pool = &scratch;
    if (channels_have_alpha(pixels.channels) && !encoding->options.lossless)
        pixels = smoothed_copy(&one_frame, pixels);
    else if (pixels.channels < 3)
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
    const struct settings settings = choose_settings(encoding);
    configure(encoding, settings, encoder);
    bool ok = encoding_check_animation(encoding);
    for (int i = 0; ok && i < encoding->frame_count; i++)
        ok = add_frame(encoding, i, settings.subsampling, encoder);

    avifRWData file = AVIF_DATA_EMPTY;
    ok = ok && check(encoding, avifEncoderFinish(encoder, &file));
    avifEncoderDestroy(encoder);
    ok = ok && buffer_append(encoding->out, file.data, file.size, encoding->error);
    avifRWDataFree(&file);
    if (ok && encoding->frame_count > 1 && encoding->plays > 0)
        ok = sequence_limit_plays(encoding->out, encoding->plays, encoding->error);
    return done_or_failed(ok);
}
