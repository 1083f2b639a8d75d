/* The entropy decoder for one scan of a progressive file (T.81 G.2), on the host. */
#pragma once

#include "codec/jpeg/bits.h"
#include "codec/jpeg/grid.h"

enum {
    REFINED_BITS = 3 /* libjpeg refines two, and mozjpeg up to three. */
};

/* What the refining scans add to a block's AC coefficients. Each mask has a bit for each. */
struct refinement {
    uint64_t bits[REFINED_BITS]; /* Of their magnitudes, from the lowest. */
    uint64_t negative;           /* Of those that were zero before. */
};

/* The whole image's coefficients. All start as zeros. */
struct spectrum {
    struct grid grid;
    uint32_t *dc;
    struct block *blocks;
    uint64_t *nonzero;              /* For each block, a mask of its nonzero AC coefficients. */
    struct refinement *refinements; /* In place of `blocks`, if those are on the card. */
};

/*
 * The blocks do not fit in the cache, so this prefetches the one that lies some MCUs after `index`.
 */
static inline void spectrum_prefetch(const struct spectrum *spectrum, int index)
{
    const int later = min_int(index + 16 * spectrum->grid.slots, spectrum->grid.blocks - 1);
    __builtin_prefetch(&spectrum->blocks[later].coefficients[0]);
    __builtin_prefetch(&spectrum->blocks[later].coefficients[32]);
}

/*
 * What one scan holds of the coefficients from `first` to `last`: all their bits from `shift` up
 * or, if it refines, only that bit.
 */
struct band {
    int first, last; /* In zigzag order. Either both are 0, or neither. */
    int shift;
    bool refines;

    /* A scan of one component counts its blocks by rows; any other counts MCUs. */
    int component; /* Or -1. */
    int units_across;
    const struct code_table *tables[3]; /* By component; NULL for those not in the scan. */
};

/* Decodes one restart interval, unstuffed and followed by BLOCK_READ_BYTES. False at any flaw. */
bool band_decode(const struct band *band, struct bytes data, int first_unit, int end_unit,
                 const struct spectrum *spectrum);
