#include "codec/heif/convert.h"

#include <libyuv/planar_functions.h>

enum {
    SMOOTH_BITS = 4 /* Interpolated chroma is not divided by the sum of its weights, 16. */
};

static inline void widen(uint16_t *restrict to, struct plane plane, int x, int y, size_t count)
{
    const uint8_t *row = plane.samples + y * plane.stride;
    if (plane.depth > 8)
        memcpy(to, row + 2 * x, 2 * count);
    else
        for (size_t i = 0; i < count; i++)
            to[i] = row[(size_t)x + i];
}

static inline bool interpolates(const struct planes *planes)
{
    return planes->smooth && planes->half_width;
}

/* Each pixel takes three parts of the chroma sample that covers it, and one of the next nearest. */
static inline void interpolate(uint16_t *restrict to, const struct planes *planes,
                               struct plane plane, int x, int y, size_t count)
{
    const int row = y >> planes->half_height,
              last_row = (planes->height - 1) >> planes->half_height;
    const int other_row =
        planes->half_height ? clamp_int(row + (y & 1 ? 1 : -1), 0, last_row) : row;
    const size_t pairs = (count + 1) / 2, before = x > 0;
    const size_t after = (size_t)x + 2 * pairs < (size_t)planes->width;

    uint16_t near[SPAN / 2 + 2], far[SPAN / 2 + 2];
    const size_t start = 1 - before, end = 1 + pairs + after;
    widen(near + start, plane, x / 2 - (int)before, row, end - start);
    widen(far + start, plane, x / 2 - (int)before, other_row, end - start);
    for (size_t i = start; i < end; i++)
        near[i] = (uint16_t)(3 * near[i] + far[i]);
    near[0] = near[start]; /* NOLINT(clang-analyzer-core.uninitialized.Assign): count is not 0. */
    near[pairs + 1] = near[end - 1];
    for (size_t i = 0; i < pairs; i++) {
        to[2 * i] = (uint16_t)(3 * near[i + 1] + near[i]);
        to[2 * i + 1] = (uint16_t)(3 * near[i + 1] + near[i + 2]);
    }
}

/* `x` is even. */
static inline void load_chroma(uint16_t *restrict to, const struct planes *planes,
                               struct plane plane, int x, int y, size_t count)
{
    if (interpolates(planes)) {
        interpolate(to, planes, plane, x, y, count);
    } else if (planes->half_width) {
        uint16_t halves[SPAN / 2];
        widen(halves, plane, x / 2, y >> planes->half_height, (count + 1) / 2);
        for (size_t i = 0; i < (count + 1) / 2; i++)
            to[2 * i] = to[2 * i + 1] = halves[i];
    } else {
        widen(to, plane, x, y, count);
    }
}

static inline void undo_reversible(uint16_t samples[3][SPAN], int chroma_depth, int depth,
                                   size_t count)
{
    const int neutral = 1 << (chroma_depth - 1), white = (1 << depth) - 1;
    for (size_t i = 0; i < count; i++) {
        const int cg = samples[1][i] - neutral, co = samples[2][i] - neutral;
        const int mean = samples[0][i] - (cg >> 1), blue = mean - (co >> 1);
        samples[0][i] = (uint16_t)clamp_int(mean + cg, 0, white);
        samples[1][i] = (uint16_t)clamp_int(blue, 0, white);
        samples[2][i] = (uint16_t)clamp_int(blue + co, 0, white);
    }
}

/* `inputs` is 1 for gray and 3 for colour. The channel after the colours is alpha. */
static inline void mix_wide(uint16_t *restrict to, uint16_t samples[restrict 3][SPAN],
                            struct matrix matrix, size_t inputs, size_t channels, size_t count)
{
    const size_t colors = channels < 3 ? 1 : 3;
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < colors; c++) {
            float level = matrix.offsets[c];
            for (size_t k = 0; k < inputs; k++)
                level += matrix.gains[c][k] * samples[k][i];
            to[channels * i + c] = (uint16_t)clamp_int((int)level, 0, UINT16_MAX);
        }
        if (channels > colors)
            to[channels * i + colors] = UINT16_MAX;
    }
}

static inline void mix_gray(uint8_t *restrict to, uint16_t samples[restrict 3][SPAN],
                            struct fixed_matrix matrix, size_t channels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[channels * i] = fixed_level(&matrix, &samples[0][i], SPAN, 1, 0);
        if (channels == 2)
            to[channels * i + 1] = UINT8_MAX;
    }
}

static inline void mix_colors(uint8_t *restrict to, uint16_t samples[restrict 3][SPAN],
                              struct fixed_matrix matrix, size_t channels, size_t count)
{
    uint8_t levels[3][SPAN];
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            levels[c][i] = fixed_level(&matrix, (const uint16_t *)samples + i, SPAN, 3, c);
    if (channels == 3)
        MergeRGBPlane(levels[0], 0, levels[1], 0, levels[2], 0, to, 0, (int)count, 1);
    else /* libyuv's "ARGB" is blue, green, red and alpha in memory. */
        MergeARGBPlane(levels[2], 0, levels[1], 0, levels[0], 0, NULL, 0, to, 0, (int)count, 1);
}

/* The cases are spelled out, because only constants let the loops vectorise. */
VECTORIZED void convert_span(const struct converter *converter, uint8_t *to, int x, int y,
                             size_t count)
{
    const struct planes *planes = &converter->planes;
    const size_t channels = converter->channels;
    uint16_t samples[3][SPAN];
    widen(samples[0], planes->luma, x, y, count);
    for (int i = 0; i < 2 && channels >= 3; i++)
        if (planes->chroma[0].samples)
            load_chroma(samples[1 + i], planes, planes->chroma[i], x, y, count);
        else
            memset(samples[1 + i], 0, sizeof samples[0]);
    if (channels >= 3 && converter->reversible_depth > 0)
        undo_reversible(samples, planes->chroma[0].depth, converter->reversible_depth, count);

    uint16_t *wide = (uint16_t *)to;
    if (converter->wide && channels < 3)
        channels == 1 ? mix_wide(wide, samples, converter->matrix, 1, 1, count)
                      : mix_wide(wide, samples, converter->matrix, 1, 2, count);
    else if (converter->wide)
        channels == 3 ? mix_wide(wide, samples, converter->matrix, 3, 3, count)
                      : mix_wide(wide, samples, converter->matrix, 3, 4, count);
    else if (channels < 3)
        channels == 1 ? mix_gray(to, samples, converter->fixed, 1, count)
                      : mix_gray(to, samples, converter->fixed, 2, count);
    else
        mix_colors(to, samples, converter->fixed, channels, count);
}

bool converter_make(struct planes planes, size_t channels, bool wide, struct converter *converter)
{
    *converter = (struct converter){.channels = channels, .wide = wide};
    const float white = wide ? UINT16_MAX : UINT8_MAX;
    const bool gray = channels < 3 || !planes.chroma[0].samples;
    int luma_depth = planes.luma.depth, chroma_depth = gray ? luma_depth : planes.chroma[0].depth;
    struct nclx nclx = planes.nclx;
    if (!gray && (nclx.matrix == MATRIX_YCGCO_RE || nclx.matrix == MATRIX_YCGCO_RO)) {
        luma_depth -= nclx.matrix == MATRIX_YCGCO_RE ? 2 : 1;
        chroma_depth = converter->reversible_depth = luma_depth;
        nclx.matrix = MATRIX_IDENTITY;
        planes.smooth = false;
    }
    converter->planes = planes;
    if (gray)
        converter->matrix = matrix_of_gray(nclx.full_range, luma_depth, white);
    else if (!matrix_of_colors(nclx, luma_depth, chroma_depth, white, &converter->matrix))
        return false;

    const int extra_bits = interpolates(&planes) && !gray ? SMOOTH_BITS : 0;
    for (int c = 0; c < 3; c++)
        for (int k = 1; k < 3; k++)
            converter->matrix.gains[c][k] /= (float)(1 << extra_bits);
    const int bits[] = {luma_depth, chroma_depth + extra_bits, chroma_depth + extra_bits};
    if (!wide)
        converter->fixed = matrix_to_fixed(converter->matrix, bits);
    return true;
}
