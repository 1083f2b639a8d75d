/*
 * The 8-point cosine transforms, in integers that give exactly libjpeg-turbo's "islow" results.
 *
 * The weights are sqrt(2) cos(k pi / 16) in 13 bits. Some are one off the nearest integer, because
 * libjpeg-turbo adds up several rounded factors. A GPU multiplies and adds in one instruction, so
 * the plain products cost it less than that factorisation would.
 */
#pragma once

#include "image/portable.h"

enum {
    DCT_GAIN = 8, /* The forward transform's results are this much too large. */
    DCT_BITS = 13,
    /* Bits of fraction that are kept between the two passes. */
    DCT_GUARD_BITS = 2,
    SAMPLE_FRACTION_BITS = DCT_BITS + DCT_GUARD_BITS + 3, /* After the inverse's second pass. */
    /*
     * The limit on dequantised coefficients. No picture needs more, and beyond it libjpeg-turbo's
     * 16-bit vector code wraps around.
     */
    DCT_RANGE = 1 << 14,
};

PORTABLE int descale(int value, int bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

/*
 * The even and the odd frequencies each have a symmetric matrix, which so serves both directions.
 */
PORTABLE void dct_rotate_even(int a, int b, int out[2])
{
    out[0] = a * 10703 + b * 4433;
    out[1] = a * 4433 - b * 10704;
}

PORTABLE void dct_rotate_odd(int a, int b, int c, int d, int out[4])
{
    out[0] = a * 11363 + b * 9633 + c * 6437 + d * 2260;
    out[1] = a * 9633 - b * 2259 - c * 11362 - d * 6436;
    out[2] = a * 6437 - b * 11362 + c * 2261 + d * 9633;
    out[3] = a * 2260 - b * 6436 + c * 9633 - d * 11363;
}

/* One entry of each matrix: the weight of a frequency in one of the first samples. */
PORTABLE int dct_even_weight(int sample, int frequency)
{
    int column[2];
    dct_rotate_even(frequency == 2, frequency == 6, column);
    return column[sample];
}

PORTABLE int dct_odd_weight(int sample, int frequency)
{
    int column[4];
    dct_rotate_odd(frequency == 1, frequency == 3, frequency == 5, frequency == 7, column);
    return column[sample];
}

/* Transforms eight values, `step` apart, in place. The results carry DCT_BITS of fraction. */
PORTABLE void dct_inverse(int *v, ptrdiff_t step)
{
    int turned[2];
    int odd[4];
    dct_rotate_even(v[2 * step], v[6 * step], turned);
    dct_rotate_odd(v[step], v[3 * step], v[5 * step], v[7 * step], odd);
    const int sum = (v[0] + v[4 * step]) * (1 << DCT_BITS);
    const int difference = (v[0] - v[4 * step]) * (1 << DCT_BITS);
    const int even[4] = {sum + turned[0], difference + turned[1], difference - turned[1],
                         sum - turned[0]};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        v[i * step] = even[i] + odd[i];
        v[(7 - i) * step] = even[i] - odd[i];
    }
}

/* Transforms eight values, `step` apart, in place, and rounds `bits` of fraction away. */
PORTABLE void dct_forward(int *v, ptrdiff_t step, int bits)
{
    int sums[4];
    int differences[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        sums[i] = v[i * step] + v[(7 - i) * step];
        differences[i] = v[i * step] - v[(7 - i) * step];
    }
    int turned[2];
    int odd[4];
    dct_rotate_even(sums[0] - sums[3], sums[1] - sums[2], turned);
    dct_rotate_odd(differences[0], differences[1], differences[2], differences[3], odd);
    const int outer = sums[0] + sums[3];
    const int inner = sums[1] + sums[2];
    const int even[4] = {(outer + inner) * (1 << DCT_BITS), turned[0],
                         (outer - inner) * (1 << DCT_BITS), turned[1]};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        v[2 * step * i] = descale(even[i], bits);
        v[2 * step * i + step] = descale(odd[i], bits);
    }
}
