/* From the three planes to RGB, for the square patch of pixels that one thread makes. */
#pragma once

#include "codec/jpeg/ycbcr.h"
#include "gpu/codec/jpeg/decoding.h"
#include "gpu/intrinsics.h"

enum {
    PATCH_SIDE = 8
};

/*
 * What a patch needs of one row of a chroma plane. At full width, its eight samples.
 * At half width, its four and a neighbour on each side: samples -1 to 2, then 1 to 4.
 */
struct chroma_row {
    uint32_t left, right;
};

PORTABLE struct chroma_row load_chroma(const struct jpeg_decoding *decoding, int component, int x,
                                       int row)
{
    const struct image plane = decoding->planes[component].image;
    const uint8_t *samples = image_row(plane, clamp_int(row, 0, plane.height - 1));
    if (decoding->chroma_across == 1) {
        const uint64_t eight = *(const uint64_t *)(samples + x);
        const struct chroma_row whole = {(uint32_t)eight, (uint32_t)(eight >> 32)};
        return whole;
    }

    /* Beyond either end of the row, its edge sample repeats. */
    samples += x >> 1;
    const int last = plane.width - 1 - (x >> 1);
    const uint32_t in_row = (uint32_t)(0x3210221011100000 >> 16 * min_int(last, 3));
    const uint32_t four = pick_bytes(*(const uint32_t *)samples, 0, in_row);
    const uint32_t before = x > 0 ? samples[-1] : four;
    const uint32_t after = last > 3 ? samples[4] : four >> 24;
    const struct chroma_row half = {pick_bytes(four, before, 0x2104),
                                    pick_bytes(four, after, 0x4321)};
    return half;
}

/*
 * One chroma value for each pixel of row `y`, centred on 0. Interpolation weighs the nearer sample
 * 3 to 1 in each direction, with libjpeg-turbo's alternating rounding.
 */
PORTABLE void enlarge_chroma(const struct jpeg_decoding *decoding, struct chroma_row near,
                             struct chroma_row far, int y, int chroma[PATCH_SIDE])
{
    /*
     * A word holds the four samples around a pixel: two from the nearer row, then two from the
     * farther.
     */
    if (decoding->chroma_across == 1) {
        UNROLLED
        for (int i = 0; i < PATCH_SIDE; i++) {
            const uint32_t square =
                pick_bytes(i < 4 ? near.left : near.right, i < 4 ? far.left : far.right,
                           i & 2 ? 0x7632 : 0x5410);
            chroma[i] = dot_bytes(square, 0x010003U << i % 2 * 8, 1 + (y & 1) - 4 * 128) >> 2;
        }
        return;
    }

    const bool tall = decoding->chroma_down == 2;
    const uint32_t weights[2] = {decoding->interpolate ? 0x03010903U : 0x1000U,
                                 decoding->interpolate ? 0x01030309U : 0x0010U};
    const int rounding[2] = {chroma_rounding(tall, 0), chroma_rounding(tall, 1)};
    UNROLLED
    for (int i = 0; i < PATCH_SIDE; i++) {
        const uint32_t first = (uint32_t)(i + 1) / 2;
        const uint32_t square =
            first < 3 ? pick_bytes(near.left, far.left, 0x5410 + 0x1111 * first)
                      : pick_bytes(near.right, far.right, 0x5410 + 0x1111 * (first - 2));
        chroma[i] = dot_bytes(square, weights[i % 2], rounding[i % 2] - 16 * 128) >> 4;
    }
}

/* Writes whole words, of which the last may end in the row's padding. */
PORTABLE void store_rgb(uint64_t lumas, const int *blues, const int *reds, uint8_t *out, int width)
{
    int rgb[PATCH_SIDE * 3];
    UNROLLED
    for (int i = 0; i < PATCH_SIDE; i++) {
        /* Luma times 65536, and a half for rounding. */
        const int luma =
            (int)pick_bytes((uint32_t)(lumas >> i / 4 * 32), 0x8000, 0x4054 + i % 4 * 0x100);
        rgb[3 * i] = (luma + RED_PER_CR * reds[i]) >> 16;
        rgb[3 * i + 1] = (luma + GREEN_PER_CB * blues[i] + GREEN_PER_CR * reds[i]) >> 16;
        rgb[3 * i + 2] = (luma + BLUE_PER_CB * blues[i]) >> 16;
    }
    UNROLLED
    for (int i = 0; i < 3 * PATCH_SIDE; i += 8) {
        const uint64_t word = pack_eight_clamped(&rgb[i]);
        if (i < 3 * width)
            *(uint64_t *)(out + i) = word;
    }
}

/* `x` and `top` are multiples of PATCH_SIDE. Going down, each chroma row is loaded once. */
PORTABLE void convert_patch(const struct jpeg_decoding *decoding, int x, int top)
{
    const struct image image = decoding->image;
    const struct image luma = decoding->planes[0].image;
    const bool tall = decoding->chroma_down == 2;
    const bool blend_rows = tall && decoding->interpolate;

    struct chroma_row upper[2] = {{0, 0}, {0, 0}};
    struct chroma_row lower[2] = {{0, 0}, {0, 0}};
    UNROLLED
    for (int c = 0; c < 2 && blend_rows; c++) {
        upper[c] = load_chroma(decoding, c + 1, x, (top >> 1) - 1);
        lower[c] = load_chroma(decoding, c + 1, x, top >> 1);
    }

    for (int y = top; y < min_int(top + PATCH_SIDE, image.height); y++) {
        const uint64_t lumas = *(const uint64_t *)(image_row(luma, y) + x);
        const bool odd = y & 1;
        int chroma[2][PATCH_SIDE];
        UNROLLED
        for (int c = 0; c < 2; c++) {
            if (odd || !blend_rows) {
                const struct chroma_row next =
                    load_chroma(decoding, c + 1, x, (y >> tall) + blend_rows);
                upper[c] = blend_rows ? lower[c] : next;
                lower[c] = next;
            }
            enlarge_chroma(decoding, odd ? upper[c] : lower[c], odd ? lower[c] : upper[c], y,
                           chroma[c]);
        }
        store_rgb(lumas, chroma[0], chroma[1], image_row(image, y) + 3 * x, image.width - x);
    }
}
