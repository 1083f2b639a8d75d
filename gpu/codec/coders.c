#include "gpu/codec/coders.h"

#include "config.h"

extern const struct gpu_codec gpu_heic_codec;
extern const struct gpu_codec gpu_jpeg_codec;
extern const struct gpu_codec gpu_npy_codec;
extern const struct gpu_codec gpu_png_codec;
extern const struct gpu_codec gpu_webp_codec;

static const struct gpu_codec *const codecs[] = {
#if HAVE_NVDEC
    &gpu_heic_codec,
#endif
    &gpu_jpeg_codec, &gpu_npy_codec, &gpu_png_codec,
#if HAVE_WEBP
    &gpu_webp_codec,
#endif
};

static struct gpu_codec codec_for(const struct format *format)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (codecs[i]->format == format)
            return *codecs[i];
    return (struct gpu_codec){0};
}

const struct decoder *gpu_decoder_for(const struct format *format)
{
    return codec_for(format).decoder;
}

const struct encoder *gpu_encoder_for(const struct format *format)
{
    return codec_for(format).encoder;
}

cudaError_t gpu_codecs_prepare(void)
{
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < COUNT_OF(codecs) && status == cudaSuccess; i++)
        if (codecs[i]->prepare)
            status = codecs[i]->prepare();
    return status;
}

void gpu_codecs_release(void)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (codecs[i]->release)
            codecs[i]->release();
}

int *gpu_flaw_flag(const struct decoding *decoding)
{
    return &gpu_lane_of(decoding->lane)->mailbox->flawed[decoding->input];
}

enum verdict gpu_finish_decoding(const struct decoding *decoding)
{
    return *gpu_flaw_flag(decoding) ? VERDICT_DECLINED : VERDICT_DONE;
}

bool gpu_collect_file(const struct encoding *encoding, size_t size, size_t spare)
{
    struct lane *lane = encoding->lane;
    struct mailbox *mailbox = gpu_lane_of(lane)->mailbox;
    bool ok = buffer_reserve(encoding->out, size + spare, encoding->error);
    /* The overflow comes through the mailbox too, as a copy to pageable memory is slow. */
    for (size_t done = 0; ok && done < size; done += sizeof mailbox->file) {
        const size_t part = min_size(size - done, sizeof mailbox->file);
        if (done > 0)
            lane->backend->read(lane, mailbox->file, mailbox->overflow + done, part);
        ok = lane->backend->wait(lane, encoding->error) &&
             buffer_append(encoding->out, mailbox->file, part, encoding->error);
    }
    return ok;
}
