#include "codec/heif/matrix.h"

#include <math.h>

enum {
    MATRIX_YDZDX = 11,
    MATRIX_DERIVED = 12, /* From the primaries. */
    MATRIX_DERIVED_CONSTANT = 13,
    MATRIX_ICTCP = 14,
    MATRIX_IPT = 15
};

/* The shares of red and blue in luma. */
struct shares {
    int code;
    float red, blue;
};

/* The first of each list serves any other code. Constant luminance is taken as the usual kind. */
static const struct shares by_matrix[] = {
    {6, 0.299f, 0.114f}, {1, 0.2126f, 0.0722f}, {4, 0.30f, 0.11f},
    {7, 0.212f, 0.087f}, {9, 0.2627f, 0.0593f}, {10, 0.2627f, 0.0593f},
};
static const struct shares by_primaries[] = {
    {1, 0.2126f, 0.0722f},  {4, 0.2990f, 0.1146f},  {5, 0.2220f, 0.0713f}, {6, 0.2124f, 0.0866f},
    {7, 0.2124f, 0.0866f},  {8, 0.2536f, 0.0681f},  {9, 0.2627f, 0.0593f}, {11, 0.2095f, 0.0689f},
    {12, 0.2290f, 0.0793f}, {22, 0.2318f, 0.0960f},
};

static struct shares find_shares(const struct shares *list, size_t count, int code)
{
    for (size_t i = 0; i < count; i++)
        if (list[i].code == code)
            return list[i];
    return list[0];
}

/* For luma from 0 to 1, and chroma from -0.5 to 0.5. */
static struct matrix unit_matrix(struct nclx nclx)
{
    if (nclx.matrix == MATRIX_IDENTITY)
        return (struct matrix){.gains = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
    if (nclx.matrix == MATRIX_YCGCO)
        return (struct matrix){.gains = {{1, -1, 1}, {1, 1, 0}, {1, -1, -1}}};
    const struct shares shares =
        nclx.matrix == MATRIX_DERIVED || nclx.matrix == MATRIX_DERIVED_CONSTANT
            ? find_shares(by_primaries, COUNT_OF(by_primaries), nclx.primaries)
            : find_shares(by_matrix, COUNT_OF(by_matrix), nclx.matrix);
    const float green = 1 - shares.red - shares.blue;
    const float from_cb = 2 * (1 - shares.blue), from_cr = 2 * (1 - shares.red);
    return (struct matrix){
        .gains = {{1, 0, from_cr},
                  {1, -from_cb * shares.blue / green, -from_cr * shares.red / green},
                  {1, from_cb, 0}}};
}

/* What to subtract from a sample, and then to divide it by, for luma to run from 0 to 1. */
struct range {
    float zero, span;
};

static struct range luma_range(int depth, bool full_range)
{
    const float levels = (float)(1 << depth);
    return full_range ? (struct range){0, levels - 1}
                      : (struct range){16 * levels / 256, 219 * levels / 256};
}

struct matrix matrix_of_gray(bool full_range, int depth, float white)
{
    const struct range range = luma_range(depth, full_range);
    const float gain = white / range.span, offset = 0.5f - gain * range.zero;
    return (struct matrix){{{gain}, {gain}, {gain}}, {offset, offset, offset}};
}

bool matrix_of_colors(struct nclx nclx, int luma_depth, int chroma_depth, float white,
                      struct matrix *matrix)
{
    const struct range luma = luma_range(luma_depth, nclx.full_range);
    struct range chroma = luma_range(chroma_depth, nclx.full_range);
    if (nclx.matrix != MATRIX_IDENTITY)
        chroma.zero = (float)(1 << (chroma_depth - 1));
    if (!nclx.full_range && nclx.matrix != MATRIX_IDENTITY && nclx.matrix != MATRIX_YCGCO)
        chroma.span *= 224.0f / 219;

    *matrix = unit_matrix(nclx);
    for (int color = 0; color < 3; color++) {
        matrix->offsets[color] = 0.5f;
        for (int i = 0; i < 3; i++) {
            const struct range range = i == 0 ? luma : chroma;
            matrix->gains[color][i] *= white / range.span;
            matrix->offsets[color] -= matrix->gains[color][i] * range.zero;
        }
    }
    return nclx.matrix != MATRIX_YDZDX && nclx.matrix != MATRIX_ICTCP && nclx.matrix != MATRIX_IPT;
}

struct fixed_matrix matrix_to_fixed(struct matrix matrix, const int bits[3])
{
    const float unit = 1 << LEVEL_FRACTION_BITS;
    struct fixed_matrix fixed;
    for (int k = 0; k < 3; k++)
        fixed.scales[k] = (uint16_t)(1 << (16 - bits[k]));
    for (int c = 0; c < 3; c++) {
        float at_centre = matrix.offsets[c];
        for (int k = 0; k < 3; k++) {
            const float of_half = matrix.gains[c][k] * (float)(1 << (bits[k] - 1));
            fixed.gains[c][k] = (int16_t)lroundf(of_half * unit);
            at_centre += of_half;
        }
        fixed.offsets[c] = (int16_t)lroundf(at_centre * unit);
    }
    return fixed;
}
