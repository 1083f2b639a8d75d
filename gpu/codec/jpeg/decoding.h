/* All that the decoder's kernels know of one file. It is passed to them by value. */
#pragma once

#include "codec/jpeg/grid.h"
#include "codec/jpeg/huffman.h"

enum {
    /*
     * A piece is one thread's share of the data. An odd count of words puts neighbouring threads on
     * different banks of shared memory.
     */
    PIECE_WORDS = 17,
    PIECE_BYTES = 4 * PIECE_WORDS,
    TILE_THREADS = 256,
    /* The last thread only prepares the next tile's first piece, into which a code may reach. */
    TILE_PIECES = TILE_THREADS - 1,
    TILE_BYTES = TILE_PIECES * PIECE_BYTES,
};

/* One component, as the inverse transform leaves it. */
struct plane {
    struct image image;
    int stored_width, stored_height; /* At full scale. */
    int block_size;                  /* 8 samples a side, or fewer at a reduced scale. */
    uint16_t quantizers[64];
};

/* What a tile tells the next one. Each word is 0 until it is known. */
struct tile_link {
    uint64_t likely_exit;
    uint64_t progress;
    uint64_t predictors;
};

struct jpeg_decoding {
    struct grid grid;
    int restart_blocks; /* Blocks in each restart interval, or 0. */
    int restarts;       /* How many restart markers the file must have. */

    /* DC, then AC, for each component. The last pair also serves any later component. */
    struct huffman_table tables[6];
    int table_pairs;
    uint32_t slot_pairs; /* A hexadecimal digit for each slot: the pair that it uses. */

    uint8_t *data;
    size_t data_size;
    int tiles; /* 0 for a progressive file, whose `dc` and `blocks` come from progressive/. */

    /* These start as zeros, in one run of `zeroed_size` bytes from `next_tile`. */
    uint32_t *next_tile;
    struct tile_link *links;
    size_t zeroed_size;

    uint32_t *dc; /* Each block's DC value, in the low 16 bits. */
    struct block *blocks;

    struct plane planes[3]; /* For a gray result, the first is `image` and the rest are unused. */
    int chroma_across, chroma_down; /* Pixels for each sample of a chroma plane. */
    bool interpolate;               /* Chroma is interpolated, and not repeated. */
    struct image image;

    volatile int *rejected; /* Set at any flaw. */
};

/*
 * Fills in all but `rejected`, and returns the size of the scratch memory that it points into,
 * or 0 if the scan's tables are not sound. `scratch` may be NULL, to learn that size.
 */
size_t jpeg_decoding_init(struct jpeg_decoding *decoding, const struct jpeg_scan *scan,
                          struct reduction reduction, void *scratch, void *pixels);
