/*
 * Turns a request's operations into steps for a back end.
 *
 * Planning needs only the image's header, so a bad request fails before any pixel is decoded.
 * A request is a trunk, which is the chain that all outputs share, and a branch for each output.
 */
#pragma once

#include "image/transform.h"
#include "ops/depth.h"
#include "ops/lane.h"

struct face_detector;
struct font;

/* An image as its decoder will deliver it. */
struct source {
    struct shape shape;               /* As stored, at full size. */
    int orientation;                  /* EXIF's 1 to 8; the plan turns it upright. */
    const struct color_space *space;  /* NULL for sRGB; the plan converts any other. */
    const struct color_space *target; /* Unless NULL, it converts to this instead of sRGB. */
    struct reduction most;            /* The most work that the decoder can skip. */
    bool lossless;       /* If so, `space` is converted before any shrinking, which is exact. */
    double pixel_aspect; /* See shape_with_square_pixels(). The plan makes the pixels square. */
};

/* What one output does after the trunk. */
struct branch {
    struct chain chain;
    bool opaque;             /* Its format has no alpha, so lay it on the background. */
    bool gray;               /* It must have no colour. */
    int channels;            /* Unless 0, it gains colour or alpha to have this many. */
    struct value background; /* A colour, if given. */
    struct depth_range depth;
};

/* Everything that a plan is made from. */
struct plan_input {
    struct source image;
    const struct source *overlay; /* Or NULL. */
    struct chain trunk;           /* Runs once, before every branch. */
    struct value background;      /* For the trunk. */
    const struct branch *branches;
    int branch_count;
    uint64_t max_pixels;
    double images_per_second; /* What `fps` stamps. */
    struct font *font;
    const struct face_detector *face_detector; /* Or NULL. */
    const struct deadline *deadline; /* For operations that draw or search as they are planned. */
};

/* The time of one operation, or of several that ran as one pass. */
struct op_time {
    const char *name; /* Such as "resize" or "gray+invert". */
    double ms;
};

struct plan {
    struct reduction reduction;        /* How to decode the image. The overlay is decoded whole. */
    struct shape results[MAX_OUTPUTS]; /* Upper bounds where the size depends on the picture. */
    struct transform *transforms;      /* One for each result. Final once the plan has run. */
    int overlay_width;      /* The widest that it is scaled to; 0 if also used unscaled. */
    size_t workspace_bytes; /* Lane memory for tables, intermediates and results. */
    size_t pool_growth;     /* What running adds to the plan's pool. */
    double work;            /* Roughly, the milliseconds that one CPU core needs. */
    struct op_time *times;  /* Summed over runs; valid after the lane's next wait(). */
    int time_count;
    struct plan_state *state;
};

/* The frames that a plan will run on, for an operation that must see all. */
struct frame_feed {
    int count;
    /* Brings a frame into lane memory, perhaps in place of the one before. */
    struct image (*deliver)(const struct frame_feed *feed, int frame);
};

/* The plan lives in `pool`, and borrows `warnings` and `input`'s chains and colour spaces. */
struct plan *plan_make(const struct plan_input *input, struct pool *pool, struct warnings *warnings,
                       struct error *error);

/*
 * Queues the steps on `lane`. The inputs come from image_at(), in lane memory, and are left as they
 * are. Each result is an input or lies in `workspace`, and has the layout of image_at().
 * Run it again for each frame of an animation: what the first run measured is kept. `feed` may be
 * NULL for a single frame.
 */
bool plan_run(struct plan *plan, struct lane *lane, void *workspace, struct image image,
              struct image overlay, const struct frame_feed *feed, struct image *results,
              struct error *error);
