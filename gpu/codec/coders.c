#include "gpu/codec/coders.h"

extern const struct gpu_codec gpu_jpeg_codec;

static const struct gpu_codec *const codecs[] = {
    &gpu_jpeg_codec,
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
