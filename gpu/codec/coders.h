/* The formats that the card can read or write. Each has a folder here and a row in coders.c. */
#pragma once

#include "gpu/stream.h"

struct gpu_codec {
    const struct format *format;
    const struct decoder *decoder; /* Or NULL. */
    const struct encoder *encoder; /* Or NULL. */
    cudaError_t (*prepare)(void);  /* Once, before any launch. Or NULL. */
};

#define GPU_CODER_NAME "cuda"

cudaError_t gpu_codecs_prepare(void);
