/* What an operation's plan() works with. docs/adding-an-operation.md walks through it. */
#pragma once

#include "ops/plan.h"
#include "ops/step_list.h"

enum {
    MAX_STATED_SIDE = 1000000 /* Of any size or offset that a request can state. */
};

struct rect {
    int left, top, width, height;
};

/*
 * An image on its way through a chain. Crops, turns and per-pixel stages are only noted here, and
 * become one pass when a step needs the pixels. A copy of a layer is an image of its own.
 */
struct layer {
    struct view view;
    struct map pending;
    struct place tables[MAX_STAGES]; /* Of the pending stages that have one. */
    int channels;                    /* After the pending stages. */
    bool cropped;                    /* The view is part of a larger image. */
    /*
     * Where the view holds a shrunken copy, as a JPEG decoder can deliver, operations still see the
     * original's size. This is that size, before the turn, and the copy's scale. Otherwise all 0.
     */
    struct {
        int width, height;
        double scale_x, scale_y;
    } full;
};

/* Assigns the steps' times to operations. Operations that share one pass share an entry. */
struct timesheet {
    struct op_time *times;
    int count;
    const char *waiting; /* The names of operations that have had no step yet, or NULL. */
    const char *current; /* The name of the operation being planned, until its first step. */
};

/* Functions that take a planner report failure in its `error`. */
struct planner {
    struct layer image;
    struct transform transform; /* From the upright input to `image`; see geometry.h. */
    struct layer overlay;
    struct value background;
    bool background_used; /* By the chain being planned. */
    bool overlay_used;
    int unscaled_overlays; /* How many operations use the overlay at its own size. */
    int widest_overlay;    /* The greatest width to which the others scale it. */
    bool size_is_bound;    /* The image's size is an upper bound, as after a trim yet to run. */
    struct layer copy;     /* The operation's result, if smaller outputs can be made from it. */
    uint64_t drawn_pixels; /* Of all the glyphs of the request's text. */
    size_t read_bytes;     /* Of all that planner_read() was asked for. */

    const struct plan_input *input;
    struct warnings *warnings;
    struct error *error;
    struct step_list steps;
    struct timesheet timesheet;
    struct run_context *context; /* NULL unless the pixels are there to be read. */
    bool needs_picture;          /* An operation has called planner_read(). */
};

static inline bool rgba_is_gray(struct rgba color)
{
    return color.red == color.green && color.green == color.blue;
}

static inline bool layer_is_deep(const struct layer *layer)
{
    return layer->view.shape.sample != SAMPLE_8;
}

/* Makes a layer with nothing pending. */
struct layer layer_of(struct view view);
/* The shape that the layer will have once its pending work is done. */
struct shape layer_shape(const struct layer *layer);
/* Marks the layer as a shrunken copy of an image of `shape`; see its member `full`. */
struct layer layer_standing_for(struct layer layer, struct shape shape);
void layer_turn(struct layer *layer, struct turn turn);
void layer_crop(struct layer *layer, struct rect rect);

/* Notes a per-pixel stage. The caller fills it in, and updates the layer's channels. */
struct map_stage *layer_stage(struct planner *planner, struct layer *layer, enum stage_kind kind);
/* Notes a stage with a table, and returns the table to be filled. */
void *layer_table_stage(struct planner *planner, struct layer *layer, enum stage_kind kind,
                        size_t size);
bool layer_gray(struct planner *planner, struct layer *layer);
/* Composites the layer over an opaque colour, and drops its alpha. */
bool layer_flatten(struct planner *planner, struct layer *layer, struct rgba color);

/* Makes a layer of one colour. */
bool layer_blank(struct planner *planner, struct shape shape, struct rgba color,
                 struct layer *layer);
/* Adds the pass for the pending turn and stages, after which the view holds the layer's pixels. */
bool layer_flush(struct planner *planner, struct layer *layer);
/* Gives the layer another sample type, in one pass with what is pending. */
bool layer_convert(struct planner *planner, struct layer *layer, enum sample_type sample);
/* Moves the layer into an image of its own. Gray is repeated, and alpha dropped or made opaque. */
bool layer_copy(struct planner *planner, struct layer *layer, int channels);

/* Writes the layer into a part of `canvas`. */
bool layer_paste(struct planner *planner, const struct layer *layer, struct view canvas, int left,
                 int top);
/* Adds a step that reads the layer, which becomes its target and keeps its sample type. */
struct step *layer_step(struct planner *planner, struct layer *layer, enum step_kind kind,
                        struct shape target);
/* The same for the image, with a target of the same shape. */
struct step *planner_filter(struct planner *planner, enum step_kind kind);
/* The same for a step that takes only the radius of a square. */
bool planner_square(struct planner *planner, enum step_kind kind, int radius);

/* Refuses an image larger than max_pixels. */
bool planner_check_size(struct planner *planner, double width, double height);
/* Reserves an image, which lasts to the end of the operation or for as long as it is the image. */
bool planner_canvas(struct planner *planner, struct shape shape, struct view *view);
struct step *planner_step(struct planner *planner, enum step_kind kind, const struct view *source,
                          const struct view *target);
/* `pointer` is the address of a pointer in a step. Returns its zeroed table, to be filled. */
void *planner_table(struct planner *planner, void *pointer, size_t size);

/*
 * Runs the steps so far, and reads back what they have computed. A request that calls this is
 * planned twice. The first time is before decoding, and `*data` is NULL: plan for the largest
 * outcome then.
 */
bool planner_read(struct planner *planner, struct place place, size_t size, const void **data);
/* How many frames planner_read() can be asked about. */
int planner_frame_count(const struct planner *planner);
/* Makes the steps so far start again, on that frame. End with frame 0. */
void planner_take_frame(struct planner *planner, int frame);
/* Runs the steps that were added since the last run. It needs a `context`. */
bool planner_catch_up(struct planner *planner);
/* Fails a request whose picture needs more than was planned without it. */
bool planner_outgrown(struct planner *planner);

/* Opens a timesheet entry for the waiting operations and, if `with_current`, the current one. */
bool planner_start_time(struct planner *planner, bool with_current);
/* If the current operation has added no step, it waits to share the next step's entry. */
bool planner_end_operation(struct planner *planner);

/* Fails the request as a bad one. */
#define planner_refuse(planner, ...) error_set((planner)->error, ERROR_BAD_REQUEST, __VA_ARGS__)
