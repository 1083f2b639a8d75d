/*
 * The outline of a HEIC: all that a hardware decoder needs, in plain numbers. The helper makes it,
 * so nothing in the daemon parses the container, the parameter sets or the slice headers.
 */
#pragma once

#include "codec/heif/fixed_matrix.h"
#include "codec/heif/hevc_parameters.h"
#include "codec/heif/placement.h"
#include "image/buffer.h"
#include "image/image.h"

enum {
    MAX_OUTLINE_TILES = 4096, /* A photo of 200 MP has 768. */
    MAX_TILE_SLICES = 128,
    START_CODE_BYTES = 3 /* What precedes each slice on its way to a decoder. */
};

/* The NAL unit of a slice segment, in the file. */
struct outline_slice {
    uint32_t offset, size;
};

struct outline_tile {
    struct placement placement;
    int first_slice, slice_count;
};

/* The tiles share their parameters and their colours. The list of slices follows them. */
struct outline {
    struct hevc_parameters parameters;
    struct fixed_matrix matrix;
    int tile_count, slice_count;
    struct outline_tile tiles[];
};

static inline size_t outline_bytes(size_t tile_count, size_t slice_count)
{
    return sizeof(struct outline) + tile_count * sizeof(struct outline_tile) +
           slice_count * sizeof(struct outline_slice);
}

static inline const struct outline_slice *outline_slices(const struct outline *outline)
{
    return (const struct outline_slice *)(outline->tiles + outline->tile_count);
}

/* What the slices of any one tile come to at most, with their start codes. */
size_t outline_largest_tile(const struct outline *outline);

/*
 * Checks a helper's claim against the file and the frame. NULL unless all of its parameters
 * conform, all of its places are in bounds, and its work is in proportion to the frame.
 */
const struct outline *outline_check(struct bytes claim, struct bytes file, struct shape frame);
