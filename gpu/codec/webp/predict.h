/* Intra prediction (section 12). */
#pragma once

#include "gpu/codec/webp/encoding.h"
#include "gpu/codec/webp/team.h"

/* What lies around a macroblock. */
struct surround {
    struct border above, left;
    uint32_t above_right; /* Four pixels. */
    uint8_t corners[3];   /* For each plane, as are... */
    uint8_t means[3];     /* ...the values of MODE_DC. */
};

/*
 * A macroblock's reconstruction. The planes lie along the diagonal, so that block_column() and
 * block_row() place every block. The margins hold the pixels around the luma.
 */
struct canvas {
    alignas(4) uint8_t rows[1 + 4 * PIXEL_LINES][4 + 4 * PIXEL_LINES];
};

PORTABLE uint8_t *canvas_at(struct canvas *canvas, int x, int y)
{
    return &canvas->rows[y + 1][x + 4];
}

/* Borders outside the frame do not count. */
PORTABLE uint8_t border_mean(const struct surround *surround, int plane, bool has_above,
                             bool has_left)
{
    const word_of_bytes *first =
        (const word_of_bytes *)(has_above ? &surround->above : &surround->left);
    const word_of_bytes *second =
        (const word_of_bytes *)(has_left ? &surround->left : &surround->above);
    int sum = 16;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const int line = first_line(plane) + (plane == 0 ? i : i / 2);
        sum = dot_bytes(first[line], 0x01010101, dot_bytes(second[line], 0x01010101, sum));
    }
    return (uint8_t)(has_above || has_left ? sum / 32 : 128);
}

/* The prediction of a whole plane, at a place on the canvas. */
PORTABLE int predict_whole(const struct surround *surround, int plane, int mode, int x, int y)
{
    const int uses_above = (1 << MODE_VERTICAL | 1 << MODE_TRUE_MOTION) >> mode & 1;
    const int uses_left = (1 << MODE_HORIZONTAL | 1 << MODE_TRUE_MOTION) >> mode & 1;
    const int base = (mode == MODE_DC) * surround->means[plane] -
                     uses_above * uses_left * surround->corners[plane];
    const int value =
        base + uses_above * surround->above.pixels[x] + uses_left * surround->left.pixels[y];
    return clamp_int(value, 0, 255);
}

PORTABLE void predict_whole_block(const struct surround *surround, int block, int mode, int *pixels)
{
    const int column = block_column(block);
    const int row = block_row(block);
    UNROLLED
    for (int i = 0; i < 16; i++)
        pixels[i] =
            predict_whole(surround, plane_of_line(row), mode, 4 * column + i % 4, 4 * row + i / 4);
}

/*
 * A palette has every value that a luma block's predictions use, in rows of 16. The first two
 * rows smooth the block's edge, which runs up its left side and on along its top.
 */
enum palette_row {
    OF_3, /* Means of three pixels, around each of the edge. */
    OF_2, /* Means of each pixel and the one before. */
    OF_TRUE_MOTION,
    OF_DC,
    OF_WHOLE, /* A row for each mode of the whole macroblock. */
    PALETTE_ROWS = OF_WHOLE + WHOLE_MODES,
};

/* The padding spreads a warp's reads over the banks of shared memory. */
struct palette {
    float rows[PALETTE_ROWS][16 + 2];
};

/* What a luma block tries: its own modes, and then those of the whole macroblock. */
enum {
    CANDIDATES = BLOCK_MODES + WHOLE_MODES
};

#define FOUR_FROM(first) (first), (first) + 1, (first) + 2, (first) + 3
#define ALL_OF(row)                                                                                \
    {                                                                                              \
        FOUR_FROM(16 * (row)), FOUR_FROM(16 * (row) + 4), FOUR_FROM(16 * (row) + 8),               \
            FOUR_FROM(16 * (row) + 12)                                                             \
    }

/*
 * Where each candidate finds its pixels in the palette. The two digits are the row and the column.
 */
/* clang-format off */
TABLE uint8_t palette_places[CANDIDATES][16] = {
    ALL_OF(OF_DC),
    ALL_OF(OF_TRUE_MOTION),
    {0x05, 0x06, 0x07, 0x08,  0x05, 0x06, 0x07, 0x08,  0x05, 0x06, 0x07, 0x08,  0x05, 0x06, 0x07, 0x08},
    {0x03, 0x03, 0x03, 0x03,  0x02, 0x02, 0x02, 0x02,  0x01, 0x01, 0x01, 0x01,  0x00, 0x00, 0x00, 0x00},
    {0x06, 0x07, 0x08, 0x09,  0x07, 0x08, 0x09, 0x0A,  0x08, 0x09, 0x0A, 0x0B,  0x09, 0x0A, 0x0B, 0x0C},
    {0x04, 0x05, 0x06, 0x07,  0x03, 0x04, 0x05, 0x06,  0x02, 0x03, 0x04, 0x05,  0x01, 0x02, 0x03, 0x04},
    {0x15, 0x16, 0x17, 0x18,  0x04, 0x05, 0x06, 0x07,  0x03, 0x15, 0x16, 0x17,  0x02, 0x04, 0x05, 0x06},
    {0x16, 0x17, 0x18, 0x19,  0x06, 0x07, 0x08, 0x09,  0x17, 0x18, 0x19, 0x0A,  0x07, 0x08, 0x09, 0x0B},
    {0x14, 0x04, 0x05, 0x06,  0x13, 0x03, 0x14, 0x04,  0x12, 0x02, 0x13, 0x03,  0x11, 0x01, 0x12, 0x02},
    {0x13, 0x02, 0x12, 0x01,  0x12, 0x01, 0x11, 0x00,  0x11, 0x00, 0x10, 0x10,  0x10, 0x10, 0x10, 0x10},
    ALL_OF(OF_WHOLE),
    ALL_OF(OF_WHOLE + 1),
    ALL_OF(OF_WHOLE + 2),
    ALL_OF(OF_WHOLE + 3),
};
/* clang-format on */

PORTABLE float predict_candidate(const struct palette *palette, int candidate, int place)
{
    const int found = palette_places[candidate][place];
    return palette->rows[found / 16][found % 16];
}

/* The edge has 13 pixels, of which the fifth is the corner. Its ends repeat. */
PORTABLE int edge_pixel(struct canvas *canvas, int left, int top, int index)
{
    const int from_corner = clamp_int(index, 0, 12) - 4;
    return *canvas_at(canvas, left - 1 + max_int(from_corner, 0),
                      top - 1 - min_int(from_corner, 0));
}

/* Fills one place in each of the palette's rows. */
PORTABLE void mix_palette(struct palette *palette, struct canvas *canvas,
                          const struct surround *surround, int left, int top, int place)
{
    const int x = left + place % 4;
    const int y = top + place / 4;
    const int before = edge_pixel(canvas, left, top, place - 1);
    const int own = edge_pixel(canvas, left, top, place);
    const int after = edge_pixel(canvas, left, top, place + 1);
    const int gradient = *canvas_at(canvas, x, top - 1) + *canvas_at(canvas, left - 1, y) -
                         *canvas_at(canvas, left - 1, top - 1);
    int sum = 4;
    int wholes[WHOLE_MODES];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        sum += *canvas_at(canvas, left + i, top - 1) + *canvas_at(canvas, left - 1, top + i);
        wholes[i] = predict_whole(surround, 0, i, x, y);
    }

    palette->rows[OF_3][place] = (float)((before + 2 * own + after + 2) >> 2);
    palette->rows[OF_2][place] = (float)((before + own + 1) >> 1);
    palette->rows[OF_TRUE_MOTION][place] = (float)clamp_int(gradient, 0, 255);
    palette->rows[OF_DC][place] = (float)(sum >> 3);
    UNROLLED
    for (int i = 0; i < WHOLE_MODES; i++)
        palette->rows[OF_WHOLE + i][place] = (float)wholes[i];
}
