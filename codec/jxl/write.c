/* Writes JPEG XL, by libjxl. */
#include <jxl/encode.h>
#include <string.h>

#include "codec/jxl/jxl.h"

enum {
    EXIF_OFFSET_BYTES = 4, /* They start the box, and say that the TIFF structure follows. */
    OUTPUT_STEP = 1 << 16
};

/* Of 1 to 9. From 7 on, a mark that repeats, such as a letter, is stored once as a "patch". */
static const int lossy_efforts[] = {[EFFORT_FAST] = 3, [EFFORT_NORMAL] = 5, [EFFORT_BEST] = 7};
static const int lossless_efforts[] = {[EFFORT_FAST] = 1, [EFFORT_NORMAL] = 3, [EFFORT_BEST] = 7};

/* cjxl's scale, on which a quality looks about as it does in JPEG. */
static float distance_for(int quality)
{
    const float q = (float)quality;
    return quality >= 30 ? 0.1f + (100 - q) * 0.09f : 53 / 3000.0f * q * q - 23 / 20.0f * q + 25;
}

static bool describe(JxlEncoder *encoder, const struct encoding *encoding)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    const bool alpha = channels_have_alpha(shape.channels);
    JxlBasicInfo info;
    JxlEncoderInitBasicInfo(&info);
    info.xsize = (uint32_t)shape.width;
    info.ysize = (uint32_t)shape.height;
    info.bits_per_sample = 8 * (uint32_t)sample_bytes(shape.sample);
    info.num_color_channels = (uint32_t)(shape.channels - alpha);
    info.num_extra_channels = alpha;
    info.alpha_bits = alpha ? info.bits_per_sample : 0;
    info.uses_original_profile = encoding->options.lossless;
    info.have_animation = encoding->frame_count > 1;
    info.animation = (JxlAnimationHeader){1000, 1, (uint32_t)encoding->plays, JXL_FALSE};
    if (JxlEncoderSetBasicInfo(encoder, &info) != JXL_ENC_SUCCESS)
        return false;

    const struct bytes icc = encoding->metadata.icc;
    JxlColorEncoding srgb;
    JxlColorEncodingSetToSRGB(&srgb, shape.channels < 3);
    return (icc.size > 0 ? JxlEncoderSetICCProfile(encoder, icc.data, icc.size)
                         : JxlEncoderSetColorEncoding(encoder, &srgb)) == JXL_ENC_SUCCESS;
}

static bool add_box(JxlEncoder *encoder, const char *type, const uint8_t *data, size_t size)
{
    return JxlEncoderAddBox(encoder, type, data, size, JXL_FALSE) == JXL_ENC_SUCCESS;
}

static bool add_metadata(JxlEncoder *encoder, const struct encoding *encoding)
{
    const struct bytes exif = encoding->metadata.exif, xmp = encoding->metadata.xmp;
    if (exif.size + xmp.size == 0)
        return true;
    uint8_t *box = pool_alloc(encoding->pool, EXIF_OFFSET_BYTES + exif.size, encoding->error);
    if (!box || JxlEncoderUseBoxes(encoder) != JXL_ENC_SUCCESS)
        return false;
    if (exif.size > 0)
        memcpy(box + EXIF_OFFSET_BYTES, exif.data, exif.size);
    return (exif.size == 0 || add_box(encoder, "Exif", box, EXIF_OFFSET_BYTES + exif.size)) &&
           (xmp.size == 0 || add_box(encoder, "xml ", xmp.data, xmp.size));
}

static bool choose_settings(JxlEncoderFrameSettings *settings, const struct encode_options *options)
{
    const int effort = (options->lossless ? lossless_efforts : lossy_efforts)[options->effort];
    return JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_EFFORT, effort) ==
               JXL_ENC_SUCCESS &&
           (options->lossless
                ? JxlEncoderSetFrameLossless(settings, JXL_TRUE)
                : JxlEncoderSetFrameDistance(settings, distance_for(options->quality))) ==
               JXL_ENC_SUCCESS;
}

/* A mark begins at a pixel that differs from a flat ground to its left and above it. */
static size_t count_marks(struct image image)
{
    const size_t pixel = shape_pixel_bytes(image_shape(image));
    size_t marks = 0;
    for (int y = 1; y < image.height; y++) {
        const uint8_t *left = image_row(image, y), *above = left - image.stride;
        for (int x = 1; x < image.width - 1; x++, left += pixel, above += pixel)
            marks += memcmp(left, left + pixel, pixel) != 0 && memcmp(left, above, pixel) == 0 &&
                     memcmp(above, above + pixel, 2 * pixel) == 0;
    }
    return marks;
}

/* A fine pattern of dots has more marks than the helper has memory for. */
static bool limit_patches(JxlEncoderFrameSettings *settings, struct image image)
{
    const bool fit = count_marks(image) <= shape_pixels(image_shape(image)) / JXL_PIXELS_PER_MARK;
    const int as_effort_says = -1;
    return JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_PATCHES,
                                            fit ? as_effort_says : 0) == JXL_ENC_SUCCESS;
}

static bool add_frame(JxlEncoderFrameSettings *settings, const struct encoding *encoding, int index)
{
    const struct image image = encoding->frames[index];
    const JxlPixelFormat format = {(uint32_t)image.channels,
                                   image.sample == SAMPLE_16 ? JXL_TYPE_UINT16 : JXL_TYPE_UINT8,
                                   JXL_NATIVE_ENDIAN, image.stride};
    JxlFrameHeader header;
    JxlEncoderInitFrameHeader(&header);
    header.duration = encoding->frame_count > 1 ? (uint32_t)encoding->timing[index].delay_ms : 0;
    return (encoding->options.effort != EFFORT_BEST || limit_patches(settings, image)) &&
           JxlEncoderSetFrameHeader(settings, &header) == JXL_ENC_SUCCESS &&
           JxlEncoderAddImageFrame(settings, &format, image.pixels, image_bytes(image)) ==
               JXL_ENC_SUCCESS;
}

/* Encodes what has been added, so that libjxl never holds more than one frame. */
static bool drain(JxlEncoder *encoder, struct buffer *out, struct error *error)
{
    JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT;
    while (status == JXL_ENC_NEED_MORE_OUTPUT) {
        if (!buffer_reserve(out, OUTPUT_STEP, error))
            return false;
        size_t room = out->capacity - out->size;
        uint8_t *next = out->data + out->size;
        status = JxlEncoderProcessOutput(encoder, &next, &room);
        out->size = (size_t)(next - out->data);
    }
    return status == JXL_ENC_SUCCESS;
}

enum verdict jxl_encode(const struct encoding *encoding)
{
    if (!encoding_check_animation(encoding))
        return VERDICT_FAILED;
    JxlEncoder *encoder = JxlEncoderCreate(NULL);
    JxlEncoderFrameSettings *settings = JxlEncoderFrameSettingsCreate(encoder, NULL);
    bool ok = describe(encoder, encoding) && add_metadata(encoder, encoding) &&
              choose_settings(settings, &encoding->options);
    for (int i = 0; ok && i < encoding->frame_count; i++) {
        ok = add_frame(settings, encoding, i);
        if (i == encoding->frame_count - 1)
            JxlEncoderCloseInput(encoder);
        ok = ok && drain(encoder, encoding->out, encoding->error);
    }
    JxlEncoderDestroy(encoder);
    return done_or_failed(ok || encoding_failed(encoding, "libjxl has refused the image"));
}
