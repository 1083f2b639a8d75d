/*
 * The inner loops of resampling and blurring.
 *
 * x86 multiplies two neighbouring int16 by two weights and adds them in one instruction. So the
 * samples of two neighbouring taps are kept side by side, and a line is an array of such pairs.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    LANES = 32,     /* Lines are multiples of this many pairs long, and aligned to a cache line. */
    PAIR_READ = 16, /* The bytes of a row that are read at a time. */
    BIAS = 32768    /* Taken off the wide samples of an image with alpha, so that they fit int16. */
};

/* An output's taps, from line `first` on. */
struct pair_taps {
    const int16_t *weights; /* Two for each line. */
    int first, count;
};

/*
 * The work of a weigh_loop. Each of `outputs` has its own taps, and gets `length` results, which
 * are weighted sums of its lines. Strides count int16.
 */
struct weighing {
    const struct pair_taps *taps;
    int outputs;
    const int16_t *lines;
    size_t line_stride;
    int length;
    int16_t low, high; /* Results are clamped to these. */
    int16_t *results;
    size_t result_stride;
};

/*
 * Pairs each even pixel of LANES rows with the next. Writes LANES pairs for each channel of each
 * pair of columns. May go on for less than PAIR_READ samples after `count` pixels.
 */
typedef void pair_loop(const uint8_t *const *rows, int count, int16_t *lines, int channels);
typedef void weigh_loop(struct weighing weighing);
/* `rows` and `columns` count pairs, and are multiples of 8. */
typedef void transpose_loop(const int16_t *from, size_t from_stride, int rows, int columns,
                            int16_t *to, size_t to_stride);

/* vector_paths.h chooses among these. */
pair_loop pair_portable, pair_avx2;
weigh_loop weigh_portable, weigh_avx2, weigh_vnni;
transpose_loop transpose_portable, transpose_avx2;
