/* The geometry that an image URL asks for, by imgproxy's rules, and the sizes that result. */
#pragma once

#include "ops/planner.h"

enum resizing_type {
    RESIZING_FIT,
    RESIZING_FILL,
    RESIZING_FILL_DOWN,
    RESIZING_FORCE,
    RESIZING_AUTO
};

/* The nine compass points come first, in the order of gravity_words. */
enum anchor_kind {
    ANCHOR_CENTER = 4,
    ANCHOR_FOCUS = 9, /* The offsets are the point to keep in the middle, as shares of the sides. */
    ANCHOR_SMART
};

/* Where one rectangle goes in another. An offset under 1 is a share of the outer one's side. */
struct anchor {
    int kind;
    double x, y;
};

/* A width and a height. They are not yet checked against any limit, so they may not fit an int. */
struct dimensions {
    double width, height;
};

struct margins {
    double top, right, bottom, left;
};

/* Sides and anchors are those of the image after its turn. A side or a limit of 0 is not set. */
struct framing {
    int quarter_turns; /* Clockwise. */
    bool mirror_x, mirror_y;
    struct dimensions crop; /* A side under 1 is a share. */
    struct anchor crop_anchor;

    enum resizing_type type;
    struct dimensions box;   /* The width and the height that the URL asks for. */
    struct dimensions least; /* The image is scaled to at least this. */
    struct dimensions zoom;  /* Factors for the box. */
    double dpr;
    bool enlarge;
    struct anchor anchor; /* Of the part that the box keeps. */

    bool extend, extend_aspect;
    struct anchor extend_anchor, aspect_anchor;
    struct margins padding;
    double max_side;
};

/* The image's size after each stage. */
struct framing_sizes {
    struct dimensions scaled;
    struct dimensions kept;      /* After cropping to the box. */
    struct dimensions extended;  /* After extending to the box. */
    struct dimensions in_aspect; /* After extending to the box's aspect. */
    struct margins padding;
    double density; /* What offsets in pixels are multiplied by: dpr, as far as it is reached. */
};

/* The size of the framing's crop, clipped to the image. */
struct dimensions framing_crop(const struct framing *framing, struct dimensions image);
/* How many times larger the image becomes, along the side that grows more. */
double framing_scale(const struct framing *framing, struct dimensions image);

/* The sizes for an image that is turned and cropped already. */
struct framing_sizes framing_measure(const struct framing *framing, struct dimensions image);
/* Upper bounds of those sizes, for an image that may yet turn out smaller and of any aspect. */
struct framing_sizes framing_bound(const struct framing *framing, struct dimensions image);

/* Places `inner` by any anchor but ANCHOR_SMART. Offsets may move it out of `outer`. */
struct rect anchor_place(struct anchor anchor, struct dimensions outer, struct dimensions inner,
                         double density);
/* An offset in pixels, along a side of that length. */
double anchor_offset(double offset, double side, double density);
