/* All that the encoder's kernel knows of one image. It is passed to it by value. */
#pragma once

#include <stdalign.h>

#include "codec/jpeg/grid.h"
#include "codec/jpeg/huffman.h"
#include "gpu/codec/jpeg/encoded.h"

enum {
    /* One block for each thread. It is a whole number of MCUs, which have 1, 3, 4 or 6 blocks. */
    STRIP_BLOCKS = 192,
    /* On average over a strip. Only noise at qualities near 100 takes more. */
    MAX_CODED_BLOCK_BYTES = 100,
    MAX_STUFFED_BLOCK_BYTES = 128,
};

/* For luma, or for both chroma components. */
struct coder_tables {
    /* A division by multiplying: the quantizer's reciprocal in 32 bits, and half of it. By rows. */
    alignas(16) uint32_t reciprocals[64];
    uint16_t halves[64];
    /* From huffman_assign_codes(). */
    uint32_t dc_codes[16];
    uint32_t ac_codes[256];
};

struct jpeg_encoding {
    struct image image;
    struct grid grid;
    struct coder_tables tables[2];
    /*
     * The MCUs that a strip codes. It also transforms the one before them, for its DC predictors.
     */
    int strip_mcus;
    int strips;

    /* These start as zeros, in one run of `zeroed_size` bytes from `next_strip`. */
    uint32_t *next_strip;
    uint64_t *bit_counts;
    /* Each strip's final bits that do not fill a byte, which the next strip completes. */
    uint64_t *last_bits;
    uint64_t *byte_counts;
    size_t zeroed_size;

    /* The data's first `near_size` bytes go straight to the host, and the rest to `far`. */
    uint8_t *near;
    size_t near_size; /* A multiple of 16. */
    uint8_t *far;     /* On the card. It too is indexed from the data's start. */
    volatile struct jpeg_encoded *encoded;
};

/* The scratch memory that an image needs, however it is subsampled. */
size_t jpeg_encoding_scratch_bytes(struct shape shape);

/* Fills in all but `near`, `near_size` and `encoded`. */
void jpeg_encoding_init(struct jpeg_encoding *encoding, const struct jpeg_scan *scan,
                        struct image image, void *scratch);
