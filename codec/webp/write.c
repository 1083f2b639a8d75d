#include "codec/webp/write.h"

#include <math.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "codec/encoding.h"

enum {
    AT_FIRST_CHUNK = 12,
    AT_FLAGS = 20,
    /* Up to this size, libwebp may save a pass by keeping all of a lossy frame's tokens. */
    MAX_BUFFERED_PIXELS = 4000000
};

/* libwebp's settings, and each one's milliseconds for a megapixel of a photo. */
struct setting {
    int level;
    double ms;
};

static const struct setting lossy_methods[] = {
    [EFFORT_FAST] = {2, 25},
    [EFFORT_NORMAL] = {3, 45}, /* The fastest that chooses modes by rate and distortion. */
    [EFFORT_BEST] = {6, 80},
};
static const struct setting lossless_presets[] = {
    [EFFORT_FAST] = {0, 15}, [EFFORT_NORMAL] = {1, 40}, [EFFORT_BEST] = {6, 200}};

static bool buffers_tokens(const struct encoding *encoding)
{
    return encoding_frame_pixels(encoding) <= MAX_BUFFERED_PIXELS;
}

static WebPConfig configure(const struct encoding *encoding)
{
    const struct encode_options *options = &encoding->options;
    const int channels = encoding->frames[0].channels;
    WebPConfig config;
    WebPConfigInit(&config);
    if (options->lossless) {
        /* One channel, such as an alpha mask, is quick to code and gains much from the level. */
        const int level = lossless_presets[options->effort].level;
        WebPConfigLosslessPreset(&config, channels == 1 ? max_int(level, 3) : level);
        config.exact = true;
    } else {
        config.quality = (float)options->quality;
        config.method = lossy_methods[options->effort].level;
        /* Method 4 packs alpha far better than 3. Method 6 takes seconds for a megapixel of it. */
        if (channels_have_alpha(channels) && options->effort != EFFORT_FAST)
            config.method = clamp_int(config.method, 4, 5);
        config.low_memory = !buffers_tokens(encoding);
    }
    return config;
}

static bool explain(const struct encoding *encoding, WebPEncodingError code)
{
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return error_set(encoding->error, ERROR_FORMAT_LIMIT,
                         "the result has more detail than lossy webp holds; resize it, lower the "
                         "quality or choose another format");
    return error_no_memory(encoding->error);
}

/* The caller frees `picture` either way. */
static bool import(const struct encoding *encoding, struct image image, WebPPicture *picture)
{
    WebPPictureInit(picture);
    picture->width = image.width;
    picture->height = image.height;
    picture->use_argb = encoding->options.lossless || encoding->frame_count > 1;

    struct pool scratch = {0};
    struct encoding one_frame = *encoding;
    one_frame.pool = &scratch;
    if (image.channels < 3)
        image = encoding_repack(&one_frame, image, image.channels + 2);
    const bool ok =
        image.pixels && (image.channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB)(
                            picture, image.pixels, (int)image.stride);
    pool_free(&scratch);
    return ok || error_no_memory(encoding->error);
}

static bool encode_still(const struct encoding *encoding, const WebPConfig *config, WebPData *file)
{
    WebPPicture picture;
    WebPMemoryWriter memory;
    WebPMemoryWriterInit(&memory);
    bool ok = import(encoding, encoding->frames[0], &picture);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &memory;
    ok = ok && (WebPEncode(config, &picture) || explain(encoding, picture.error_code));
    WebPPictureFree(&picture);
    *file = (WebPData){memory.mem, memory.size};
    return ok;
}

static bool encode_animation(const struct encoding *encoding, const WebPConfig *config,
                             WebPData *file)
{
    if (!encoding_check_animation(encoding))
        return false;
    WebPAnimEncoderOptions options;
    WebPAnimEncoderOptionsInit(&options);
    options.anim_params.loop_count = encoding->plays;
    options.anim_params.bgcolor = 0;
    WebPAnimEncoder *encoder =
        WebPAnimEncoderNew(encoding->frames[0].width, encoding->frames[0].height, &options);
    bool ok = encoder || error_no_memory(encoding->error);
    int ms = 0;
    for (int i = 0; ok && i < encoding->frame_count; i++) {
        WebPPicture picture = {0};
        ok = deadline_allows(encoding->deadline, encoding->error) &&
             import(encoding, encoding->frames[i], &picture) &&
             (WebPAnimEncoderAdd(encoder, &picture, ms, config) ||
              explain(encoding, picture.error_code));
        WebPPictureFree(&picture);
        ms += min_int(encoding->timing[i].delay_ms, INT32_MAX - ms);
    }
    if (ok &&
        !(WebPAnimEncoderAdd(encoder, NULL, ms, NULL) && WebPAnimEncoderAssemble(encoder, file)))
        ok = encoding_failed(encoding, WebPAnimEncoderGetError(encoder));
    WebPAnimEncoderDelete(encoder);
    return ok;
}

static bool set_chunk(WebPMux *mux, const char *name, struct bytes content)
{
    const WebPData data = {content.data, content.size};
    return content.size == 0 || WebPMuxSetChunk(mux, name, &data, false) == WEBP_MUX_OK;
}

bool webp_add_metadata(const struct encoding *encoding)
{
    const struct metadata *kept = &encoding->metadata;
    if (kept->exif.size == 0 && kept->xmp.size == 0 && kept->icc.size == 0)
        return true;
    WebPData tagged = {0};
    struct buffer *out = encoding->out;
    WebPMux *mux = WebPMuxCreate(&(WebPData){out->data, out->size}, false);
    const bool assembled =
        mux && set_chunk(mux, "ICCP", kept->icc) && set_chunk(mux, "EXIF", kept->exif) &&
        set_chunk(mux, "XMP ", kept->xmp) && WebPMuxAssemble(mux, &tagged) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    buffer_free(out);
    const bool ok = assembled ? buffer_append(out, tagged.bytes, tagged.size, encoding->error)
                              : error_no_memory(encoding->error);
    WebPDataClear(&tagged);
    return ok;
}

/* libwebp declares no alpha if each patch is opaque, though the canvas around them is not. */
static void declare_alpha(const struct encoding *encoding, uint8_t *file)
{
    if (channels_have_alpha(encoding->frames[0].channels) && encoding->frame_count > 1 &&
        memcmp(file + AT_FIRST_CHUNK, "VP8X", 4) == 0)
        file[AT_FLAGS] |= ALPHA_FLAG;
}

static enum verdict encode(const struct encoding *encoding)
{
    const WebPConfig config = configure(encoding);
    WebPData file = {0};
    const bool ok =
        (encoding->frame_count > 1 ? encode_animation : encode_still)(encoding, &config, &file) &&
        buffer_append(encoding->out, file.bytes, file.size, encoding->error);
    WebPDataClear(&file);
    if (!ok || !webp_add_metadata(encoding))
        return VERDICT_FAILED;
    declare_alpha(encoding, encoding->out->data);
    return VERDICT_DONE;
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const size_t pixels = encoding_pixels(encoding), frame_pixels = encoding_frame_pixels(encoding);
    const bool lossless = encoding->options.lossless;
    /* Lossy WebP codes its alpha losslessly. */
    const bool any_lossless = lossless || channels_have_alpha(encoding->frames[0].channels);
    const size_t working_bytes =
        (any_lossless || buffers_tokens(encoding) ? 30 : 4) + (encoding->frame_count > 1 ? 24 : 0);
    const size_t lossy_bytes = (encoding->options.quality <= 90 ? 2 : 3) + any_lossless;
    needs->file = lossless ? encoding_bytes(encoding) / 20 * 21 : pixels * lossy_bytes;
    /* libwebp holds the file twice while it assembles it. */
    needs->heap = (512 << 10) + frame_pixels * working_bytes + 2 * needs->file;
    const enum effort effort = encoding->options.effort;
    needs->ms = megapixels(pixels) * (lossless ? lossless_presets : lossy_methods)[effort].ms;
    needs->unstoppable_ms =
        megapixels(frame_pixels) * (any_lossless ? 400 : 250) * (encoding->frame_count > 1 ? 2 : 1);
    if (effort == EFFORT_BEST) /* Its searches take very long on some pictures. */
        needs->unstoppable_ms = INFINITY;
    return true;
}

const struct encoder webp_encoder = {.name = "libwebp", .takes = takes, .start = encode};
