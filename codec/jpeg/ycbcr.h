/* JFIF's colour formulas, as libjpeg-turbo rounds them to 16 bits of fraction. */
#pragma once

#include "image/portable.h"

enum {
    Y_PER_RED = 19595,
    Y_PER_GREEN = 38470,
    Y_PER_BLUE = 7471,
    CB_PER_RED = -11059,
    CB_PER_GREEN = -21709,
    CB_PER_BLUE = 32768,
    CR_PER_RED = 32768,
    CR_PER_GREEN = -27439,
    CR_PER_BLUE = -5329,
    CHROMA_HALF = 32767, /* Just under a half: it rounds, yet keeps the largest chroma at 127. */

    RED_PER_CR = 91881,
    GREEN_PER_CB = -22554,
    GREEN_PER_CR = -46802,
    BLUE_PER_CB = 116130,
};

/*
 * What libjpeg adds, in sixteenths, to round interpolated chroma. It alternates between columns, so
 * that rounding adds no tint.
 */
PORTABLE int chroma_rounding(bool also_down, int x)
{
    return x % 2 ? (also_down ? 7 : 8) : (also_down ? 8 : 4);
}

/* What it adds to round the mean of `1 << bits` samples, which alternates likewise. */
PORTABLE int mean_rounding(int bits, int x)
{
    return bits == 0 ? 0 : bits - 1 + x % 2;
}
