/*
 * What the decoder's kernels know of one file. It is passed to them by value. docs/png.md has the
 * method, in these terms:
 *
 *   tile     the part of the zlib stream that one thread block reads
 *   run      the part of a tile that lies in one deflate block
 *   piece    the part of a run that one thread reads
 *   token    a literal byte, or a match that copies earlier bytes
 *   cell     an inflated byte, or a reference to the byte that it equals
 *   section  the cells whose references one thread block resolves, a batch at a time
 */
#pragma once

#include "gpu/codec/png/adler.h"
#include "image/image.h"

enum {
    /* One thread's share of the stream. An odd count of words keeps threads on different banks. */
    PIECE_WORDS = 17,
    PIECE_BITS = 32 * PIECE_WORDS,
    TILE_THREADS = 256,
    TILE_WORDS = TILE_THREADS * PIECE_WORDS,
    TILE_BITS = 32 * TILE_WORDS,
    MAX_TILE_RUNS = 24,
    MAX_CANDIDATES = 96, /* Random bits give about 35. Any more are dropped. */
    /* Zeros after the last tile, for a header that starts in it. */
    MARGIN_WORDS = 128,

    GATHER_THREADS = 256,
    CELL_GROUP = 8, /* The cells in one load. */
    BATCH_THREADS = 512,
    BATCH_CELLS = BATCH_THREADS * CELL_GROUP,
    COLUMN_WORDS = 4, /* One thread unfilters a column of a plane that is this wide. */
    BAND_ROWS = 256,
};

/* A canonical Huffman code. Its codes count as numbers of 15 bits, with zeros appended. */
struct code {
    uint16_t limits[LONGEST_CODE + 1]; /* For each length, the number after its last code. */
    uint16_t firsts[LONGEST_CODE + 1]; /* And where its symbols start. */
    uint16_t symbols[FIRST_DISTANCE];
};

struct codes {
    alignas(16) struct code literals;
    struct code distances;
};

/* The dynamic headers that seem to start in a tile. */
struct findings {
    uint32_t candidate_count;
    uint32_t candidates[MAX_CANDIDATES]; /* Positions at which a complete precode stands. */

    /* Those that are valid throughout, in any order, and what they say. */
    uint32_t count;
    uint32_t starts[MAX_TILE_RUNS], ends[MAX_TILE_RUNS];
    alignas(16) uint8_t lengths[MAX_TILE_RUNS][ALL_SYMBOLS];
};

struct run {
    struct codes codes;
    uint32_t start, end;                  /* In the stream, in bits. */
    uint32_t offset;                      /* Of its bytes among the tile's. */
    int pieces;                           /* 0 in a stored block. */
    uint32_t piece_offsets[TILE_THREADS]; /* Of each piece's bytes among the run's. */
    uint8_t entries[TILE_THREADS];        /* How far into each piece its first token starts. */
};

/* Values of `state.block` that no header's position can have. */
enum {
    BETWEEN_BLOCKS,
    IN_FIXED_BLOCK,
    IN_LAST_FIXED_BLOCK,
    AFTER_LAST_BLOCK,
    GIVEN_UP
};

/* All that it takes to go on inflating from some bit. */
struct state {
    uint32_t position;
    uint32_t block; /* The position of its header. */
};

/* What reading a tile from the state `entry` comes to. */
struct survey {
    struct state entry, exit;
    uint32_t size;   /* Of the bytes that the tile inflates to. */
    uint32_t offset; /* Of those. */
    int run_count;
};

struct progress {
    uint32_t chained; /* The surveys are right, and their sizes add up to the image's. */
    struct adler adler;
};

struct png_decoding {
    /* The IDAT chunks as the file has them, and where each starts in the stream. */
    uint8_t *chunks;
    uint32_t *chunk_starts; /* One more than there are chunks. */
    int chunk_count;

    uint32_t *stream;
    uint32_t stream_size;
    int tiles;
    /* For each tile. */
    struct findings *findings;
    uint32_t *last_headers; /* The greatest of its `starts`, or 0. */
    struct survey *surveys;
    struct run *runs; /* MAX_TILE_RUNS for each tile. */

    /* These start as zeros, in one run of `zeroed_size` bytes from `progress`. */
    struct progress *progress;
    uint16_t *cells; /* One for each inflated byte, and more to fill the last batch. */
    size_t zeroed_size;
    uint32_t inflated_size;
    int section_shift; /* A section has 2 to the power of this cells. */
    int sections;

    uint32_t most_effort; /* In microseconds: for a tile, and for mending wrong guesses. */

    int samples;         /* In a stored pixel. */
    uint8_t *filters;    /* Of each row. */
    struct image planes; /* One for each sample, each below the one before. */

    bool looked_up;
    uint32_t palette[256]; /* Pixels of `image`. */
    uint32_t color_key;    /* The pixel that is transparent, if RGB gains alpha. */
    struct image image;

    volatile int *declined;
};

PORTABLE size_t chunk_starts_size(const struct png_decoding *decoding)
{
    return ((size_t)decoding->chunk_count + 1) * sizeof *decoding->chunk_starts;
}

PORTABLE int gather_blocks(const struct png_decoding *decoding)
{
    return divide_up((decoding->tiles * TILE_WORDS + MARGIN_WORDS) / 4, GATHER_THREADS);
}

PORTABLE int unfilter_columns(const struct png_decoding *decoding)
{
    return divide_up(decoding->image.width, 4 * COLUMN_WORDS);
}

PORTABLE int unfilter_threads(const struct png_decoding *decoding)
{
    return 32 * divide_up(unfilter_columns(decoding), 32);
}

PORTABLE int unfilter_blocks(const struct png_decoding *decoding)
{
    return decoding->samples * divide_up(decoding->image.height, BAND_ROWS);
}

/* The bit after the last block's last byte. */
PORTABLE uint32_t stream_end(const struct png_decoding *decoding)
{
    return 8 * (decoding->stream_size - ADLER_BYTES);
}

#ifndef __cplusplus
#include "image/buffer.h"

/* A file's IDAT chunks. */
struct png_stream {
    struct bytes chunks; /* From the first one's length to the last one's checksum. */
    int chunk_count;
    uint32_t size; /* Of their contents. */
};

/*
 * False unless the kernels can read this kind of file, whose IHDR is sound, as `shape`. The chunks'
 * CRCs are not checked: the kernels check the Adler sum, which the host also accepts in their
 * place.
 */
bool png_stream_find(struct bytes file, struct shape shape, struct png_stream *stream);

/* Fills in the `chunk_count + 1` values of `chunk_starts`. */
void png_stream_list(const struct png_stream *stream, uint32_t *starts);

/*
 * Fills in all but `declined`, and returns the size of the scratch memory that it points into.
 * `scratch` may be NULL, to learn that size.
 */
size_t png_decoding_init(struct png_decoding *decoding, struct bytes file,
                         const struct png_stream *stream, struct image image, void *scratch);
#endif
