/* What the encoder's kernels know of one image, passed by value. docs/png.md has the method. */
#pragma once

#include "gpu/codec/png/adler.h"
#include "gpu/codec/png/encoded.h"
#include "image/image.h"

enum {
    SAMPLED_ROWS = 32,
    ROWS_MARGIN = 2 * LONGEST_MATCH,

    LINK_THREADS = 256,
    LINKED_BYTES = 2 * WINDOW_BYTES, /* By one thread block. */
    SEARCH_THREADS = 64,
    SEARCHED_BYTES = 128, /* By one thread, at least. */

    /* A strip is what one thread block turns into tokens, and 32 bytes of it are a thread's. */
    PNG_STRIP_THREADS = 512,
    PNG_STRIP_BYTES = 32 * PNG_STRIP_THREADS,
    /* A deflate block is a series of strips of about this weight. */
    BLOCK_WEIGHT = 1 << 15,
    CODE_THREADS = ALL_SYMBOLS,
    HEADER_WORDS = 80,

    SEND_THREADS = 256,
    SEND_BLOCKS = 16,
};

/* Of three bytes, and of eight. */
enum hash_kind {
    SHORT_HASH,
    LONG_HASH,
    HASH_KINDS
};

/* What the sampled rows are like. */
struct traits {
    uint32_t samples;
    uint32_t same_as_left;
    uint32_t same_as_above; /* In how they differ from the left. */
    uint32_t jumps;         /* Those that differ much from the left. */
    uint32_t gray_steps;    /* Those of RGB that differ from the left alike in each channel. */
    uint32_t rows_with_grays;
    uint32_t repeated_rows; /* That are not of one colour. */
};

struct totals {
    struct traits traits;
    struct adler adler;
    uint32_t bits; /* Of the stream, without its checksum. */
};

struct strip_summary {
    uint16_t counts[ALL_SYMBOLS];
    uint32_t weight; /* It grows with the tokens, up to BLOCK_WEIGHT. */
    int block;
    uint32_t bits; /* With the block's header in its first strip, and its end in its last. */
};

struct block_plan {
    uint32_t codes[ALL_SYMBOLS]; /* For put_code(). */
    uint32_t header[HEADER_WORDS];
    uint32_t header_bits;
    int first_strip, last_strip;
};

struct png_encoding {
    struct image image; /* Laid out by image_at(). */
    uint8_t *rows;      /* Filtered, and then a margin for wide loads. */
    int size;           /* Of those. */

    /* For each byte of them, if matches are searched for. Both are distances, or 0 for none. */
    uint16_t *links[HASH_KINDS]; /* To an earlier place whose bytes have the same hash. */
    uint16_t *distances;         /* Of the match that it is part of. */

    struct strip_summary *strips;
    int strip_count;
    struct block_plan *blocks; /* As many as strips, at most. */

    /* These start as zeros, in one run of `zeroed_size` bytes from `totals`. */
    struct totals *totals;
    uint32_t *stream;
    size_t zeroed_size;
    uint32_t stream_capacity; /* In bytes. */

    /* In the host's memory: the stream's first bytes, and the outcome. */
    uint8_t *near;
    size_t near_size; /* A multiple of 16. */
    volatile struct png_encoded *encoded;
};

PORTABLE int sampled_row_step(const struct png_encoding *encoding)
{
    return divide_up(encoding->image.height, SAMPLED_ROWS);
}

PORTABLE int link_blocks(const struct png_encoding *encoding)
{
    return HASH_KINDS * divide_up(encoding->size, LINKED_BYTES);
}

PORTABLE int search_blocks(const struct png_encoding *encoding)
{
    return divide_up(encoding->size, SEARCH_THREADS * SEARCHED_BYTES);
}

#ifndef __cplusplus
bool png_encoding_takes(struct shape shape);

/*
 * Fills in all but `near`, `near_size` and `encoded`, and returns the size of the scratch memory
 * that it points into. `scratch` may be NULL, to learn that size.
 */
size_t png_encoding_init(struct png_encoding *encoding, struct image image, void *scratch);
#endif
