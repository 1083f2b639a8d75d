/*
 * The encoder for files whose Huffman tables are fitted to the picture: progressive ones, and those
 * at effort=best. This is what its kernels know of one image. It is passed to them by value.
 */
#pragma once

#include "codec/jpeg/adaptive.h"
#include "gpu/codec/jpeg/encoding.h"

enum {
    MAX_FITTED_SCANS = 10,
    MAX_FITTED_SHIFT = 2,
    /* Up to so many blocks, 32 bits can number the bits of any file. */
    MAX_FITTED_BLOCKS = 3 << 20,
    ALL_COMPONENTS = -1
};

/* Entry n has a bit for each AC coefficient of a block whose magnitude is at least 2 to the n. */
struct magnitudes {
    uint64_t at_least[MAX_FITTED_SHIFT + 1];
};

/* The image's quantised blocks, in the order of a scan of all components. */
struct kept_blocks {
    struct shape shape;
    struct grid grid;
    int16_t (*coefficients)[64]; /* In zigzag order. A filler's are arbitrary. */
    struct magnitudes *magnitudes;
};

/* What makes those blocks at normal effort, and what does so at effort=best. */
struct transforming {
    struct kept_blocks kept;
    struct jpeg_encoding strips;
};

struct adapting {
    struct kept_blocks kept;
    struct image image;
    struct adaptive_tables tables[3];
};

/*
 * A scan holds the coefficients from `first` to `last` in zigzag order: their bits from `shift` up
 * or, if it refines, only that bit.
 */
struct fitted_scan {
    int component; /* Or ALL_COMPONENTS. */
    int first, last;
    int shift;
    bool refines;

    int blocks_across, blocks;
    int first_strip;     /* A strip is STRIP_BLOCKS blocks of one scan, and has a thread block. */
    uint32_t start, end; /* Its bytes in the stream, which are known once the tables are. */
};

/* For each symbol, at first how often a scan has it, and then its code. */
struct scan_symbols {
    struct {
        alignas(16) uint32_t dc[16];
        uint32_t ac[256];
    } tables[2];         /* For luma, and for chroma. */
    uint32_t other_bits; /* The scan's bits that are no part of a code. */
};

struct fitted_encoding {
    struct kept_blocks kept;
    struct fitted_scan scans[MAX_FITTED_SCANS];
    int scan_count;
    int strips;
    struct scan_symbols *symbols; /* For each scan. They start as zeros. */

    /* For each block of each strip. */
    uint8_t *endings;  /* See runs.h. */
    uint16_t *runs;    /* The blocks in the end-of-band run that it starts, or 0. */
    uint32_t *offsets; /* Its first bit in its strip. */

    uint32_t *strip_bits;
    uint32_t *stream; /* The scans one after another, not yet stuffed. See stream_byte(). */
    size_t stream_capacity;
};

PORTABLE bool scan_is_sequential(const struct fitted_scan *scan)
{
    return scan->first == 0 && scan->last > 0;
}

PORTABLE uint32_t stream_bytes(const struct fitted_encoding *encoding)
{
    return encoding->scans[encoding->scan_count - 1].end;
}

struct encoding;

/* Returns the scratch memory that the first frame needs, or 0 if it is too large. */
size_t fitted_encoding_init(struct fitted_encoding *kernels, const struct encoding *encoding,
                            void *scratch);
