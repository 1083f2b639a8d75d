#include <limits.h>

#include "codec/codec.h"
#include "codec/npy/write.h"

static int channel_count(const struct encode_options *options)
{
    return tensor_channel_count(&options->tensor);
}

const struct format npy_format = {
    .name = "npy",
    .extension = "npy",
    .media_type = "application/x-npy",
    .encoders = {&npy_encoder},
    .max_side = INT_MAX,
    .holds_alpha = true,
    .channel_count = channel_count,
    .deepest = SAMPLE_FLOAT,
};
