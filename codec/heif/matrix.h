/* From luma and chroma to red, green and blue, as ITU-T H.273 defines it. */
#pragma once

#include "codec/heif/bitstream.h"
#include "codec/heif/fixed_matrix.h"

enum {
    MATRIX_IDENTITY = 0,
    MATRIX_YCGCO = 8,
    MATRIX_YCGCO_RE = 16, /* These two round on the way, so no matrix describes them. */
    MATRIX_YCGCO_RO = 17
};

/* Each colour is the sum of the three samples times its `gains` and of its offset, rounded down. */
struct matrix {
    float gains[3][3], offsets[3];
};

/* The colours run from 0 to `white`. */
struct matrix matrix_of_gray(bool full_range, int depth, float white);
/* False for a matrix that we do not know. */
bool matrix_of_colors(struct nclx nclx, int luma_depth, int chroma_depth, float white,
                      struct matrix *matrix);

/* For a `white` of 255. `bits` is the width of each of the three samples. */
struct fixed_matrix matrix_to_fixed(struct matrix matrix, const int bits[3]);
