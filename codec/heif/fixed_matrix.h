/* From luma and chroma to 8-bit colours, in the same integers on the host and on the GPU. */
#pragma once

#include "image/portable.h"

enum {
    LEVEL_FRACTION_BITS = 5 /* In the sums. */
};

/* 16 bits are twice as fast as floats, and enough for a result of 8. Any values are safe. */
struct fixed_matrix {
    uint16_t scales[3]; /* Make each sample fill 16 bits. */
    int16_t gains[3][3], offsets[3];
};

/* (a * b) / 32768, rounded, in the form that compilers make one instruction of. */
PORTABLE int16_t scaled_product(int16_t a, int16_t b)
{
    return (int16_t)((((a * b) >> 14) + 1) >> 1);
}

/* One colour of a pixel, whose `count` samples lie `step` apart. */
PORTABLE uint8_t fixed_level(const struct fixed_matrix *matrix, const uint16_t *samples,
                             size_t step, size_t count, size_t color)
{
    int16_t sum = matrix->offsets[color];
    for (size_t k = 0; k < count; k++) {
        const uint16_t filled = (uint16_t)((unsigned)samples[k * step] * matrix->scales[k]);
        sum = (int16_t)(sum + scaled_product((int16_t)(filled ^ 0x8000), matrix->gains[color][k]));
    }
    const int16_t level = (int16_t)(sum >> LEVEL_FRACTION_BITS), raised = level > 0 ? level : 0;
    return (uint8_t)(raised < UINT8_MAX ? raised : UINT8_MAX);
}
