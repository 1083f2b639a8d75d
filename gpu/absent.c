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

struct jpeg_scratch gpu_jpeg_decode_needs(const struct jpeg_scan *scan, struct reduction reduction)
{
    abort();
}

void gpu_jpeg_decode(struct lane *lane, const struct jpeg_scan *scan, struct reduction reduction,
                     const struct jpeg_scratch *scratch, struct image image, double *upload_ms,
                     double *decode_ms)
{
    abort();
}

bool gpu_jpeg_rejected(struct lane *lane)
{
    abort();
}

size_t gpu_jpeg_encode_bytes(struct shape shape)
{
    abort();
}

bool gpu_jpeg_encode(struct lane *lane, const struct jpeg_scan *scan, struct image image,
                     void *scratch, struct buffer *out, bool *fits, double *encode_ms,
                     struct error *error)
{
    abort();
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
