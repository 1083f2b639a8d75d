/* Finds the subject of a picture without faces. */
#pragma once

#include "image/image.h"

enum {
    PREVIEW_SIDE = 64
};

/*
 * Finds the shares of the spare room to leave before a window of `width` by `height` of the
 * preview's pixels. It leaves them as they are if nothing stands out.
 */
void interest_place(struct image preview, double width, double height, double *across,
                    double *down);
