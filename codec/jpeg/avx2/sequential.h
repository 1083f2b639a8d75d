/* The entropy decoder for a sequential scan (T.81 F.2.2), on the host. */
#pragma once

#include "codec/jpeg/avx2/batch.h"
#include "codec/jpeg/bits.h"

enum {
    STEP_BITS = 11,
    DC_STEP_BITS = 8,
    CLEAN_BYTES = 8192,
    MCU_READ_BYTES = MAX_SLOTS * BLOCK_READ_BYTES
};

/*
 * An entry of the lookup table that the next STEP_BITS of data index. It decodes one symbol or two.
 * The last symbol's value may run on past those bits, so long as its sign bit is among them: the
 * value is then all the step's bits, read as a number, plus `last_offset`.
 */
struct code_step {
    uint8_t length;
    uint8_t spare_bits; /* 64 - length. */
    /*
     * How far each symbol advances the place in the block. A step of one symbol has it last, and
     * writes a harmless zero first.
     */
    uint8_t first_move, last_move;
    int16_t first_value;
    uint16_t last_offset;
};

struct component_tables {
    struct code_table dc, ac;
    struct code_step dc_steps[1 << DC_STEP_BITS]; /* Each is one symbol, or has the length 0. */
    struct code_step ac_steps[1 << STEP_BITS];
    /* A copy of the steps' lengths, which loads a cycle sooner from an array of bytes. */
    uint8_t ac_lengths[1 << STEP_BITS];
};

struct sequential {
    int slots;
    struct component_tables tables[3];
    struct target {
        int16_t *block;
        const struct component_tables *tables;
        int *predictor;
    } targets[BATCH_BLOCKS * MAX_SLOTS]; /* In the order of the scan. */
    int predictors[3];
    int restart_interval, restarts;
    int mcus_to_restart;

    /* The data is unstuffed a little at a time, so that it stays in the cache. */
    struct bytes rest;
    size_t position, end; /* In bits of `clean`. */
    bool at_marker;       /* A marker or the file's end follows `end`. */
    uint8_t clean[CLEAN_BYTES + MCU_READ_BYTES];
};

/* `batches` has one for each slot. False if the scan's tables are not sound. */
bool sequential_init(struct sequential *reader, const struct jpeg_scan *scan,
                     struct batch *batches);

/* Reads up to BATCH_BLOCKS MCUs into the batches, which must start as zeros. False at any flaw. */
bool sequential_read(struct sequential *reader, int mcus);
