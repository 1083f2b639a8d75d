/* What PNG's filters predict a byte to be (PNG, section 9). */
#pragma once

#include "codec/png/filter.h"

/*
 * With no branch, as a warp's threads are in different rows. Zeros turn Paeth into the first three.
 */
PORTABLE int predict(int filter, int left, int above, int corner)
{
    left &= filter == PNG_FILTER_NONE || filter == PNG_FILTER_UP ? 0 : 0xFF;
    above &= filter >= PNG_FILTER_UP ? 0xFF : 0;
    corner &= filter == PNG_FILTER_PAETH ? 0xFF : 0;
    const int paeth = predict_paeth(left, above, corner);
    return filter == PNG_FILTER_AVERAGE ? (left + above) >> 1 : paeth;
}
