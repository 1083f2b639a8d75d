/* Finds the subject of a picture without faces. */
#pragma once

#include "image/image.h"

enum {
    PREVIEW_SIDE = 64
};

/*
 * Places a window of `width` by `height` in the preview. `across` and `down` run from 0, for the
 * left or the top edge, to 1 for the opposite one. They stay as they are if nothing stands out.
 */
void interest_place(struct image preview, double width, double height, double *across,
                    double *down);
