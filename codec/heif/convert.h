/* Converts decoded planes of luma and chroma to a page's interleaved samples. */
#pragma once

#include "codec/heif/matrix.h"

enum {
    SPAN = 2048 /* Pixels converted at a time. */
};

struct plane {
    const uint8_t *samples; /* Of uint16_t, if deeper than 8 bits. */
    ptrdiff_t stride;
    int depth;
};

struct planes {
    struct plane luma, chroma[2]; /* Gray has no chroma samples. */
    int width, height;
    bool half_width, half_height; /* Of the chroma. */
    bool smooth;                  /* Chroma is interpolated, and not repeated. Up to 12 bits. */
    struct nclx nclx;
};

struct converter {
    struct planes planes;
    size_t channels; /* If they include alpha, it is made opaque. */
    bool wide;
    int reversible_depth; /* Of the colours that YCgCo-R stands for, or 0. */
    struct matrix matrix;
    struct fixed_matrix fixed;
};

/* False for a matrix that we do not know. */
bool converter_make(struct planes planes, size_t channels, bool wide, struct converter *converter);

/* Up to SPAN pixels of a row, from an even `x`. */
void convert_span(const struct converter *converter, uint8_t *to, int x, int y, size_t count);
