/* From a batch's coefficients to its samples, in libjpeg-turbo's arithmetic. See reduce.h. */
#pragma once

#include "codec/jpeg/avx2/batch.h"

/* A component's quantizers, by rows, each once for every block of a batch. */
struct multipliers {
    alignas(32) int16_t rows[8][8][BATCH_BLOCKS];
};

void multipliers_init(struct multipliers *multipliers, const uint16_t quantizers[64]);

/*
 * Writes the blocks side by side, `size` samples square, and zeroes the coefficients that this size
 * takes. False if they are out of DCT_RANGE.
 */
bool inverse_transform(struct batch *batch, const struct multipliers *multipliers, int size,
                       uint8_t *samples, size_t stride);
