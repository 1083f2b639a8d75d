/* Builds the whole frames of an animation from the patches that its file holds. */
#pragma once

#include "codec/reader.h"

/* What becomes of a patch's area before the next patch is drawn. */
enum disposal {
    DISPOSE_KEEP,
    DISPOSE_CLEAR,
    DISPOSE_RESTORE
};

struct patch {
    struct image image; /* The canvas's colours, and alpha. It may reach beyond the canvas. */
    int x, y;           /* Not negative. */
    bool blends;        /* Laid over the canvas by its alpha, not copied. */
    enum disposal disposal;
};

/* A transparent canvas. NULL pixels: failed. */
struct image canvas_make(const struct reading *reading, struct shape shape);

/* The part of `image` that the patch covers, which may be empty. */
struct image patch_area(struct image image, struct patch patch);

/* Makes the canvas ready for the patch after the one that `frame` shows. */
void canvas_dispose(struct image canvas, struct patch patch, struct image frame);

/* Writes the frame that shows `patch`, and leaves the canvas ready for the next. */
void canvas_show(struct image canvas, struct patch patch, struct image frame);
