#include <webp/encode.h>
#include <webp/mux.h>

#include "codec/writer.h"

enum {
    AT_FIRST_CHUNK = 12,
    AT_FLAGS = 20
};

static WebPConfig configure(const struct encode_options *options)
{
    WebPConfig config;
    WebPConfigInit(&config);
    if (options->lossless) {
        WebPConfigLosslessPreset(&config, 1);
        config.exact = true;
    } else {
        config.quality = (float)options->quality;
        config.method = 2;
    }
    return config;
}

static bool explain(const struct writing *writing, WebPEncodingError code)
{
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return error_set(writing->error, ERROR_FORMAT_LIMIT,
                         "the result has more detail than lossy webp holds; resize it, lower the "
                         "quality or choose another format");
    return error_no_memory(writing->error);
}

/* The caller frees `picture` either way. */
static bool import(const struct writing *writing, struct image image, WebPPicture *picture)
{
    WebPPictureInit(picture);
    picture->width = image.width;
    picture->height = image.height;
    picture->use_argb = writing->options->lossless || writing->frame_count > 1;

    struct pool scratch = {0};
    struct writing one_frame = *writing;
    one_frame.pool = &scratch;
    if (image.channels < 3)
        image = writing_repack(&one_frame, image, image.channels + 2);
    const bool ok =
        image.pixels && (image.channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB)(
                            picture, image.pixels, (int)image.stride);
    pool_free(&scratch);
    return ok || error_no_memory(writing->error);
}

static bool encode_still(const struct writing *writing, const WebPConfig *config, WebPData *file)
{
    WebPPicture picture;
    WebPMemoryWriter memory;
    WebPMemoryWriterInit(&memory);
    bool ok = import(writing, writing->frames[0], &picture);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &memory;
    ok = ok && (WebPEncode(config, &picture) || explain(writing, picture.error_code));
    WebPPictureFree(&picture);
    *file = (WebPData){memory.mem, memory.size};
    return ok;
}

static bool encode_animation(const struct writing *writing, const WebPConfig *config,
                             WebPData *file)
{
    if (!writing_check_animation(writing))
        return false;
    WebPAnimEncoderOptions options;
    WebPAnimEncoderOptionsInit(&options);
    options.anim_params.loop_count = writing->plays;
    options.anim_params.bgcolor = 0;
    WebPAnimEncoder *encoder =
        WebPAnimEncoderNew(writing->frames[0].width, writing->frames[0].height, &options);
    bool ok = encoder || error_no_memory(writing->error);
    int ms = 0;
    for (int i = 0; ok && i < writing->frame_count; i++) {
        WebPPicture picture;
        ok = import(writing, writing->frames[i], &picture) &&
             (WebPAnimEncoderAdd(encoder, &picture, ms, config) ||
              explain(writing, picture.error_code));
        WebPPictureFree(&picture);
        ms += min_int(writing->timing[i].delay_ms, INT32_MAX - ms);
    }
    if (ok &&
        !(WebPAnimEncoderAdd(encoder, NULL, ms, NULL) && WebPAnimEncoderAssemble(encoder, file)))
        ok = writing_failed(writing, WebPAnimEncoderGetError(encoder));
    WebPAnimEncoderDelete(encoder);
    return ok;
}

static bool set_chunk(WebPMux *mux, const char *name, struct bytes content)
{
    const WebPData data = {content.data, content.size};
    return content.size == 0 || WebPMuxSetChunk(mux, name, &data, false) == WEBP_MUX_OK;
}

static bool add_metadata(const struct writing *writing, WebPData *file)
{
    const struct metadata *kept = &writing->metadata;
    if (kept->exif.size == 0 && kept->xmp.size == 0)
        return true;
    WebPData tagged = {0};
    WebPMux *mux = WebPMuxCreate(file, false);
    const bool ok = mux && set_chunk(mux, "EXIF", kept->exif) &&
                    set_chunk(mux, "XMP ", kept->xmp) &&
                    WebPMuxAssemble(mux, &tagged) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    WebPDataClear(file);
    *file = tagged;
    return ok || error_no_memory(writing->error);
}

/* libwebp declares no alpha if each patch is opaque, though the canvas around them is not. */
static void declare_alpha(const struct writing *writing, uint8_t *file)
{
    if (channels_have_alpha(writing->frames[0].channels) && writing->frame_count > 1 &&
        memcmp(file + AT_FIRST_CHUNK, "VP8X", 4) == 0)
        file[AT_FLAGS] |= ALPHA_FLAG;
}

bool write_webp(const struct writing *writing)
{
    const WebPConfig config = configure(writing->options);
    WebPData file = {0};
    const bool ok =
        (writing->frame_count > 1 ? encode_animation : encode_still)(writing, &config, &file) &&
        add_metadata(writing, &file) &&
        buffer_append(writing->out, file.bytes, file.size, writing->error);
    if (ok)
        declare_alpha(writing, writing->out->data + writing->out->size - file.size);
    WebPDataClear(&file);
    return ok;
}
