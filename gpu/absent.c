/* Stands in for the back end in a build without CUDA. No GPU opens, so the rest is never called. */
#include "gpu/gpu.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

bool gpu_open(struct gpu *gpu, int index, size_t memory_size, struct error *error)
{
    return error_set(error, ERROR_INTERNAL, "this build has no CUDA support");
}

void gpu_close(struct gpu *gpu)
{
    abort();
}

bool gpu_pin(void *memory, size_t size, struct error *error)
{
    abort();
}

void gpu_unpin(void *memory)
{
    abort();
}

struct lane *gpu_lane_open(const struct gpu *gpu, struct error *error)
{
    abort();
}

void gpu_lane_close(struct lane *lane)
{
    abort();
}

void gpu_lane_adopt(struct lane *lane)
{
    abort();
}

bool gpu_lane_recover(struct lane *lane)
{
    abort();
}

const struct decoder *gpu_decoder_for(const struct format *format)
{
    abort();
}

const struct encoder *gpu_encoder_for(const struct format *format)
{
    abort();
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
