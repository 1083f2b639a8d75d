/* From samples to a batch's quantized coefficients, exactly as libjpeg-turbo gives them. */
#pragma once

#include "codec/jpeg/avx2/batch.h"

/*
 * The constants that turn a division by each quantizer into an addition and two multiplications.
 * Each word holds its 16-bit constant twice, ready to broadcast.
 */
struct divisors {
    struct divisor {
        uint32_t half, reciprocal, scale;
    } rows[8][8];
};

/* The quantizers are 1 to 255. */
void divisors_init(struct divisors *divisors, const uint16_t quantizers[64]);

/*
 * Transforms the blocks that lie side by side at `samples`. For each it sets a bit of `nonzero` for
 * each AC coefficient that is not 0.
 */
void forward_transform(const uint8_t *samples, size_t stride, const struct divisors *divisors,
                       struct batch *batch, uint64_t nonzero[BATCH_BLOCKS]);
