/* The entropy coder for a sequential scan (T.81 F.1.2), on the host. */
#pragma once

#include "codec/jpeg/avx2/batch.h"
#include "image/buffer.h"

/* A Huffman code, shifted left to leave room for the value's bits, and the length of both. */
struct code {
    uint32_t bits, length;
};

/* The bits that follow the Huffman code of an AC coefficient or a DC difference. */
struct value {
    uint16_t bits, size;
};

enum {
    MAX_VALUE = 2047
};

struct coder {
    struct grid grid;
    struct code dc[2][16], ac[2][256];      /* For luma and for chroma, by symbol. */
    struct value values[2 * MAX_VALUE + 1]; /* Indexed by the value plus MAX_VALUE. */
    int predictors[3];

    /*
     * The input of coder_write(): a batch for each slot, and each block's mask of nonzero
     * coefficients.
     */
    struct batch batches[MAX_SLOTS];
    uint64_t nonzero[MAX_SLOTS][BATCH_BLOCKS];
    struct batch_place places[BATCH_BLOCKS * MAX_SLOTS];

    uint64_t pending; /* Its low `pending_count` bits do not yet fill a byte. */
    unsigned pending_count;
    uint8_t unstuffed[BATCH_BLOCKS * MAX_SLOTS * 64 * 4];
};

/* Both chroma components must have the same tables. */
void coder_init(struct coder *coder, const struct jpeg_scan *scan);

/* Appends up to BATCH_BLOCKS MCUs. */
bool coder_write(struct coder *coder, int mcus, struct buffer *out, struct error *error);

/* Appends the last bits, filled up with ones. */
bool coder_finish(struct coder *coder, struct buffer *out, struct error *error);
