/*
 * How the card and the host share the reading of a progressive file. The card reads the first scan
 * of each AC band, and tells the host which coefficients are nonzero. With that the host can read
 * the refining scans, whose bits the card then adds. The host also reads the few DC bits.
 */
#pragma once

#include "codec/jpeg/progressive.h"
#include "gpu/codec/jpeg/decoding.h"

enum {
    MAX_INTERVALS = 4096 /* Enough for a restart marker after each row of blocks in 100 MP. */
};

/* An AC scan that does not refine. The members are those of `struct band`. */
struct first_scan {
    struct huffman_table table;
    int first, last, shift;
    int component, units_across;
};

/* A first scan's data between two restart markers, or all of it. */
struct scan_interval {
    int scan;
    int first_unit, end_unit;
    uint32_t first_word, bits;
};

/* What crosses the bus. It lies once on the host, and once on the card. */
struct shared_scans {
    struct first_scan *scans;
    struct scan_interval *intervals;
    uint32_t *words; /* The intervals' data, unstuffed. */
    uint64_t *nonzero;
    struct refinement *refinements;
};

/* The kernels' argument. */
struct progressive_decoding {
    struct grid grid;
    struct shared_scans shared;
    int interval_count;
    struct block *blocks; /* These and `shared.nonzero` must start as zeros. */
    volatile int *rejected;
};

/* The host's side. */
struct progressive_reading {
    struct jpeg_scan scan;
    struct grid grid;
    struct shared_scans shared;
    int scan_count, interval_count;
    size_t word_count;
    bool refines; /* Some AC scan does. Otherwise `nonzero` and `refinements` are not used. */
    uint32_t *dc;
    uint8_t *clean;
};

/* Each returns the size of the scratch memory that it points into. `scratch` may be NULL. */
size_t progressive_reading_init(struct progressive_reading *reading, const struct jpeg_scan *scan,
                                void *scratch);
size_t progressive_decoding_init(struct progressive_decoding *decoding,
                                 const struct jpeg_decoding *whole, const struct jpeg_scan *scan,
                                 void *scratch);

/* Each is false at a flaw or the deadline, and the first also if the kernels do not take the file.
 */
bool gather_first_scans(struct progressive_reading *reading, const struct deadline *deadline);
bool read_other_scans(struct progressive_reading *reading, const struct deadline *deadline);
