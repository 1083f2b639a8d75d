/* The 4x4 transforms. The inverses are the standard's (section 14), to the bit. */
#pragma once

#include <math.h>

#include "gpu/codec/webp/vp8.h"

/* The forward transforms leave their coefficients larger by these factors. */
enum {
    DCT_GAIN = 2,
    WHT_GAIN = 4
};

PORTABLE void transform_line(float *line, int stride, float cosine, float sine)
{
    const float outer_sum = line[0] + line[3 * stride];
    const float inner_sum = line[stride] + line[2 * stride];
    const float outer_difference = line[0] - line[3 * stride];
    const float inner_difference = line[stride] - line[2 * stride];
    line[0] = outer_sum + inner_sum;
    line[stride] = fmaf(outer_difference, cosine, inner_difference * sine);
    line[2 * stride] = outer_sum - inner_sum;
    line[3 * stride] = fmaf(inner_difference, -cosine, outer_difference * sine);
}

PORTABLE void transform_block(float *block, float cosine, float sine)
{
    UNROLLED
    for (int i = 0; i < 4; i++)
        transform_line(&block[4 * i], 1, cosine, sine);
    UNROLLED
    for (int i = 0; i < 4; i++)
        transform_line(&block[i], 4, cosine, sine);
}

PORTABLE void forward_dct(float *block)
{
    transform_block(block, 1.306563f, 0.541196f);
}

/* The Walsh-Hadamard transform of the DC coefficients from forward_dct(). */
PORTABLE void forward_wht(float *block)
{
    transform_block(block, 1, 1);
}

/* Output `which` of one pass, which goes down the columns and then along the rows. */
PORTABLE int inverse_dct_term(const int *line, int stride, int which)
{
    const int inner = (which + 1) >> 1 & 1;
    const int sign = 1 - 2 * inner;
    const int exchange = inner * (line[3 * stride] - line[stride]);
    const int major = line[stride] + exchange;
    const int minor = line[3 * stride] - exchange;
    const int odd = (minor * 35468 >> 16) + sign * (major + (major * 20091 >> 16));
    return line[0] + sign * line[2 * stride] + (1 - (which & 2)) * odd;
}

/* The second pass. */
PORTABLE int residual_at(const int *row, int x)
{
    return (inverse_dct_term(row, 1, x) + 4) >> 3;
}

/* Output `which` of one pass. The two passes' result wants 3 added, and a shift by 3. */
PORTABLE int inverse_wht_term(const int *line, int which)
{
    const int sign = 1 - ((which + 1) & 2);
    return line[0] + sign * line[2] + (1 - (which & 2)) * (line[1] + sign * line[3]);
}
