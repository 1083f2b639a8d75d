/* The back end makes small copies of the image, and the host searches them. */
#include "ops/smart.h"

#include <math.h>

#include "ops/faces/detector.h"
#include "ops/interest.h"

/* A stretch along one axis. */
struct range {
    double start, end;
};

/* What a crop should hold of some faces, across and down. */
struct group {
    struct range faces[2];
    struct range heads[2]; /* With the hair, and some room above it. */
};

static struct range range_join(struct range a, struct range b)
{
    return (struct range){fmin(a.start, b.start), fmax(a.end, b.end)};
}

static struct group group_of(struct face face)
{
    const double x = face.x, y = face.y, side = face.side;
    return (struct group){{{x - side / 2, x + side / 2}, {y - side / 2, y + side / 2}},
                          {{x - 0.75 * side, x + 0.75 * side}, {y - 1.1 * side, y + 0.7 * side}}};
}

/* The first face, and each further one that still fits into a window of `sizes`. */
static struct group gather(const struct faces *faces, const double *sizes)
{
    struct group group = group_of(faces->at[0]);
    for (int i = 1; i < faces->count; i++) {
        struct group both = group_of(faces->at[i]);
        bool fits = true;
        for (int axis = 0; axis < 2; axis++) {
            both.faces[axis] = range_join(both.faces[axis], group.faces[axis]);
            both.heads[axis] = range_join(both.heads[axis], group.heads[axis]);
            fits &= both.faces[axis].end - both.faces[axis].start <= sizes[axis];
        }
        if (fits)
            group = both;
    }
    return group;
}

/* The start nearest to `start` from which a window of `size` holds all of `range`, which fits. */
static double hold(double start, double size, struct range range)
{
    return fmin(fmax(start, range.end - size), range.start);
}

/* Where a window of `size` starts along one axis: 0 is across, and 1 is down. */
static double frame_axis(const struct group *group, int axis, double size)
{
    /* Where in the window the faces go: in the middle, and a little above it. */
    static const double places[2] = {0.5, 0.42};
    /* Of a face that does not fit, more is cut from the forehead than from the chin. */
    static const double cut_before[2] = {0.5, 0.65};

    const struct range faces = group->faces[axis], heads = group->heads[axis];
    const double excess = faces.end - faces.start - size;
    if (excess > 0)
        return faces.start + cut_before[axis] * excess;
    if (heads.end - heads.start > size)
        return hold((heads.start + heads.end - size) / 2, size, faces);
    return hold((faces.start + faces.end) / 2 - places[axis] * size, size, heads);
}

/* Moves the window to `left`, `top`, or as near as the image allows. */
static void move_within(struct window *window, double left, double top, struct shape shape)
{
    window->left = fmax(fmin(left, shape.width - window->width), 0);
    window->top = fmax(fmin(top, shape.height - window->height), 0);
}

static void frame_faces(const struct faces *faces, struct image preview, struct shape shape,
                        struct window *window)
{
    const double scales[2] = {(double)preview.width / shape.width,
                              (double)preview.height / shape.height};
    const double sizes[2] = {window->width * scales[0], window->height * scales[1]};
    const struct group group = gather(faces, sizes);
    move_within(window, frame_axis(&group, 0, sizes[0]) / scales[0],
                frame_axis(&group, 1, sizes[1]) / scales[1], shape);
}

/*
 * Reads back a copy of the image, shrunk by `scale`, and further if a side would exceed `longest`.
 * Its `pixels` are NULL in the plan that is made before decoding. If `gray`, it has one channel.
 */
static bool read_preview(struct planner *planner, double scale, int longest, bool gray,
                         struct image *preview)
{
    struct layer small = planner->image;
    const struct shape shape = layer_shape(&small);
    /* After a trim that is yet to run, either side may turn out to be the longer. */
    scale = planner->size_is_bound
                ? 1
                : fmin(fmin(scale, 1), (double)longest / max_int(shape.width, shape.height));
    const void *pixels;
    if (!layer_scale(planner, &small, window_of(shape),
                     clamp_int((int)lround(scale * shape.width), 1, longest),
                     clamp_int((int)lround(scale * shape.height), 1, longest), FILTER_BILINEAR) ||
        !layer_convert(planner, &small, SAMPLE_8) ||
        (gray && !(layer_gray(planner, &small) &&
                   layer_flatten(planner, &small, (struct rgba){128, 128, 128, 255}))) ||
        !layer_flush(planner, &small) ||
        !planner_read(planner, small.view.place, shape_bytes(small.view.shape), &pixels))
        return false;
    *preview = image_at((void *)pixels, small.view.shape);
    return true;
}

bool smart_place(struct planner *planner, struct window *window)
{
    const struct shape shape = layer_shape(&planner->image);
    if (window->width == shape.width && window->height == shape.height && !planner->size_is_bound)
        return true;

    const struct face_detector *detector = planner->input->face_detector;
    struct image preview = {0};
    struct faces faces = {0};
    const double scale = sqrt(FACE_SEARCH_PIXELS / (double)shape_pixels(shape));
    if ((detector && !read_preview(planner, scale, FACE_SEARCH_SIDE, true, &preview)) ||
        (preview.pixels && !faces_find(detector, preview, &faces, planner->error)))
        return false;
    if (faces.count > 0) {
        frame_faces(&faces, preview, shape, window);
        return true;
    }

    if (!read_preview(planner, 1, PREVIEW_SIDE, false, &preview))
        return false;
    double across = 0.5, down = 0.5;
    if (preview.pixels)
        interest_place(preview, window->width / shape.width * preview.width,
                       window->height / shape.height * preview.height, &across, &down);
    window->left = across * (shape.width - window->width);
    window->top = down * (shape.height - window->height);
    return true;
}

bool focus_place(struct planner *planner, struct value focus, struct window *window)
{
    if (focus.list.count != 2)
        return planner_refuse(planner, "focus must be x,y, such as 0.5,0.3");
    const struct shape shape = layer_shape(&planner->image);
    move_within(window, focus.list.items[0] * shape.width - window->width / 2,
                focus.list.items[1] * shape.height - window->height / 2, shape);
    return true;
}
