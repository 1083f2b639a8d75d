#include <limits.h>

#include "codec/npy/write.h"

const struct format npy_format = {
    .name = "npy",
    .extension = "npy",
    .media_type = "application/x-npy",
    .encoders = {&npy_encoder},
    .max_side = INT_MAX,
    .holds_alpha = true,
    .deepest = SAMPLE_FLOAT,
};
