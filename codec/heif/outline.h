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
    START_CODE_BYTES = 3      /* What precedes a slice on its way to a decoder. */
};

/* A tile has one slice. With several, NVDEC's pixels differed from other decoders'. */
struct outline_tile {
    struct placement placement;
    uint32_t offset, size; /* Of the slice's NAL unit, in the file. */
};

/* The tiles share their parameters and their colours. */
struct outline {
    struct hevc_parameters parameters;
    struct fixed_matrix matrix;
    int tile_count;
    struct outline_tile tiles[];
};

static inline size_t outline_bytes(int tile_count)
{
    return sizeof(struct outline) + (size_t)tile_count * sizeof(struct outline_tile);
}

/* The size of the largest slice, with its start code. */
size_t outline_largest_tile(const struct outline *outline);

/*
 * Checks a helper's claim against the file and the frame. NULL unless all of its parameters
 * conform, all of its places are in bounds, and its work is in proportion to the frame.
 */
const struct outline *outline_check(struct bytes claim, struct bytes file, struct shape frame);
