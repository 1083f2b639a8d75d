/* The entropy decoder for one scan of a progressive file (T.81 G.2), on the host. */
#pragma once

#include "codec/jpeg/grid.h"
#include "codec/jpeg/huffman.h"
#include "image/buffer.h"

enum {
    BAND_LOOKUP_BITS = 10,
    BAND_PADDING = 320 /* Readable bytes after the data: more than one block can take. */
};

struct band_table {
    struct huffman_table table;
    struct huffman_code lookup[1 << BAND_LOOKUP_BITS]; /* The codes that are this short. */
};

/* The whole image's coefficients. All start as zeros. */
struct spectrum {
    struct grid grid;
    uint32_t *dc;
    struct block *blocks;
    uint64_t *nonzero; /* For each block, a bit for each of its AC coefficients. */
};

/* What a scan holds: the bits from `shift` up, or only that bit, of some coefficients. */
struct band {
    int first, last; /* In zigzag order. Either both are 0, or neither. */
    int shift;
    bool refines;

    /* A scan of one component counts its blocks by rows; any other counts MCUs. */
    int component; /* Or -1. */
    int units_across;
    const struct band_table *tables[3]; /* By component; NULL for those not in the scan. */
};

bool band_table_init(struct band_table *table, const struct huffman_spec *spec, bool is_dc);

/* Decodes one restart interval from data without stuffing. False at any flaw. */
bool band_decode(const struct band *band, struct bytes data, int first_unit, int end_unit,
                 const struct spectrum *spectrum);
