/*
 * The operations that only image URLs use. No request can name them. They exist because a URL's
 * geometry depends on the image's size, which is first known when the job is planned.
 */
#pragma once

#include "ops/url/framing.h"

struct watermark {
    double opacity;
    struct anchor anchor;
    bool tile;    /* The anchor's offsets are then the gaps between the tiles. */
    double scale; /* It is fitted to this share of the image's sides; 0 keeps its size. */
};

/* What the three operations share. Each has one value, whose `data` points to this. */
struct url_geometry {
    struct framing framing;
    struct watermark watermark;
    struct framing_sizes sizes; /* Left by url_resize_operation for the other two. */
};

/* Turns, crops, scales and crops to the box. */
extern const struct operation url_resize_operation;
/* Extends and pads. */
extern const struct operation url_pad_operation;
/* Lays the overlay on the image. */
extern const struct operation url_watermark_operation;
