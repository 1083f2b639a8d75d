#include <math.h>

#include "ops/background.h"
#include "ops/geometry.h"
#include "ops/gravity.h"
#include "ops/smart.h"

enum {
    WIDTH,
    HEIGHT,
    FIT,
    FILTER,
    GRAVITY,
    ENLARGE,
    SHORTER,
    ANTIALIAS,
    FOCUS
};

enum fit {
    FIT_INSIDE,
    FIT_COVER,
    FIT_CONTAIN,
    FIT_FILL
};

static const char *const fits[] = {"inside", "cover", "contain", "fill", NULL};
static const char *const filters[] = {
    [FILTER_LANCZOS3] = "lanczos3", [FILTER_BICUBIC] = "bicubic", [FILTER_BILINEAR] = "bilinear",
    [FILTER_BOX] = "box",           [FILTER_NEAREST] = "nearest", NULL};

/* The part of the input that is shown, and the size that it gets. */
struct geometry {
    struct window window;
    double width, height;
};

static enum filter filter_of(const struct value *values)
{
    const enum filter named = values[FILTER].integer;
    if (values[ANTIALIAS].boolean || named == FILTER_NEAREST)
        return named;
    return named == FILTER_BICUBIC ? FILTER_INTER_CUBIC : FILTER_INTER_LINEAR;
}

/* As OpenCV rounds a side that it scales by a factor: a half goes to the even neighbour. */
static double opencv_side(int other, int from, int to)
{
    return fmax(rint(other * ((double)to / from)), 1);
}

static struct geometry fit_shorter(const struct value *values, struct shape shape, bool enlarge)
{
    const int from = min_int(shape.width, shape.height), asked = values[SHORTER].integer;
    const double to = enlarge ? asked : min_int(asked, from);
    return (struct geometry){window_of(shape), floor(shape.width * to / from),
                             floor(shape.height * to / from)};
}

static struct geometry fit_inside(const struct value *values, struct shape shape, bool enlarge)
{
    const int width = values[WIDTH].integer, height = values[HEIGHT].integer;
    const bool by_width =
        !values[HEIGHT].given ||
        (values[WIDTH].given && (int64_t)width * shape.height <= (int64_t)height * shape.width);
    const int from = by_width ? shape.width : shape.height;
    const int asked = by_width ? width : height;
    const int to = enlarge ? asked : min_int(asked, from);
    double (*const side)(int, int, int) = values[ANTIALIAS].boolean ? scaled_side : opencv_side;
    return (struct geometry){window_of(shape), side(shape.width, from, to),
                             side(shape.height, from, to)};
}

static bool may_enlarge(const struct value *values)
{
    return values[ENLARGE].given ? values[ENLARGE].boolean
                                 : values[FIT].integer != FIT_INSIDE || values[SHORTER].given;
}

static struct geometry fit(const struct value *values, struct shape shape)
{
    const enum fit mode = values[FIT].integer;
    if (values[SHORTER].given)
        return fit_shorter(values, shape, may_enlarge(values));
    if (mode == FIT_INSIDE || mode == FIT_CONTAIN)
        return fit_inside(values, shape, may_enlarge(values));

    struct geometry fitted = {window_of(shape), values[WIDTH].integer, values[HEIGHT].integer};
    if (mode == FIT_COVER) {
        fitted.window.width = fmin(shape.width, shape.height * fitted.width / fitted.height);
        fitted.window.height = fmin(shape.height, shape.width * fitted.height / fitted.width);
    }
    return fitted;
}

static bool has_sides(const struct value *values)
{
    return values[FIT].integer == FIT_INSIDE
               ? values[WIDTH].given || values[HEIGHT].given || values[SHORTER].given
               : values[WIDTH].given && values[HEIGHT].given;
}

static double shrinkage(const struct value *values, struct shape shape)
{
    if (!has_sides(values) || !filter_is_smooth(filter_of(values)))
        return 1;
    const struct geometry fitted = fit(values, shape);
    return fmin(fitted.window.width / fitted.width, fitted.window.height / fitted.height);
}

static double drawing_scale(const struct value *values, struct exact_size size)
{
    if (!has_sides(values))
        return 0;
    const enum fit mode = values[FIT].integer;
    const double across = values[SHORTER].given
                              ? values[SHORTER].integer / fmin(size.width, size.height)
                              : values[WIDTH].integer / size.width;
    const double down = values[HEIGHT].integer / size.height;
    if (mode == FIT_COVER || mode == FIT_FILL)
        return fmax(across, down);
    const double inside = across > 0 && down > 0 ? fmin(across, down) : fmax(across, down);
    return values[ENLARGE].given && !values[ENLARGE].boolean ? fmin(inside, 1) : inside;
}

/* An upper bound for a side of the result, after a trim whose size and aspect are not yet known. */
static double side_bound(const struct value *values, int side, int input, double likely)
{
    const struct value own = values[side], other = values[side == WIDTH ? HEIGHT : WIDTH];
    if (values[FIT].integer == FIT_INSIDE && !may_enlarge(values))
        return own.given ? min_int(own.integer, input) : input;
    const int stated = values[SHORTER].given ? values[SHORTER].integer : other.integer;
    return own.given ? own.integer : fmax(likely, open_side_bound(stated));
}

static bool place_window(struct planner *planner, const struct value *values, struct window *window)
{
    if (values[FOCUS].given)
        return focus_place(planner, values[FOCUS], window);
    const int gravity = values[GRAVITY].integer;
    const struct shape shape = layer_shape(&planner->image);
    if (gravity == GRAVITY_SMART)
        return smart_place(planner, window);
    window->left = (shape.width - window->width) * gravity_across(gravity);
    window->top = (shape.height - window->height) * gravity_down(gravity);
    return true;
}

static bool scale(struct planner *planner, struct geometry fitted, enum filter filter)
{
    struct layer *image = &planner->image;
    const struct shape shape = layer_shape(image);
    const struct window window = fitted.window;
    const int width = (int)fitted.width, height = (int)fitted.height;
    const bool all = window.width == shape.width && window.height == shape.height;

    if (all && width == shape.width && height == shape.height && !planner->size_is_bound)
        return true;
    /* OpenCV does not clip a cubic's overshoot between the passes, but our 8-bit step would. */
    const bool widens = filter == FILTER_INTER_CUBIC && !layer_is_deep(image);
    if ((widens && !layer_convert(planner, image, SAMPLE_16)) ||
        !geometry_scale(planner, window, width, height, filter) ||
        (widens && !layer_convert(planner, image, SAMPLE_8)))
        return false;
    if (all && filter == FILTER_LANCZOS3 && width < shape.width && height < shape.height)
        planner->copy = layer_standing_for(*image, shape);
    return true;
}

static void warn_of_unused(struct planner *planner, const struct value *values,
                           struct geometry fitted)
{
    const enum fit mode = values[FIT].integer;
    if (values[GRAVITY].given && (mode == FIT_INSIDE || mode == FIT_FILL))
        warnings_add(planner->warnings,
                     "resize: gravity has no effect with fit=%s, only with cover or contain",
                     fits[mode]);
    const bool enlarges =
        fitted.width > fitted.window.width + 0.5 || fitted.height > fitted.window.height + 0.5;
    if (enlarges && !may_enlarge(values))
        warnings_add(planner->warnings,
                     "resize: enlarge=false has no effect with fit=%s, which must fill the box; "
                     "fit=contain pads instead",
                     fits[mode]);
}

static bool check_conflicts(struct planner *planner, const struct value *values)
{
    const enum filter filter = values[FILTER].integer;
    if (values[SHORTER].given &&
        (values[WIDTH].given || values[HEIGHT].given || values[FIT].integer != FIT_INSIDE))
        return planner_refuse(planner,
                              "shorter gives the whole size; leave out width, height and fit");
    if (values[FOCUS].given && (values[GRAVITY].given || values[FIT].integer != FIT_COVER))
        return planner_refuse(planner, "focus places a crop, so it needs fit=cover and no gravity");
    if (!values[ANTIALIAS].boolean && values[FILTER].given &&
        (filter == FILTER_LANCZOS3 || filter == FILTER_BOX))
        return planner_refuse(planner,
                              "antialias=false needs the filter bilinear, bicubic or nearest");
    return true;
}

static bool plan(struct planner *planner, const struct value *values)
{
    const enum fit mode = values[FIT].integer;
    const int gravity = values[GRAVITY].integer;
    if (!check_conflicts(planner, values))
        return false;
    if (!has_sides(values))
        return planner_refuse(planner, "fit=%s needs %s", fits[mode],
                              mode == FIT_INSIDE ? "a width, a height or both"
                                                 : "both a width and a height");
    if (gravity == GRAVITY_SMART && mode == FIT_CONTAIN)
        return planner_refuse(planner, "gravity=smart chooses a crop, so it needs fit=cover");

    const struct shape shape = layer_shape(&planner->image);
    struct geometry fitted = fit(values, shape);
    warn_of_unused(planner, values, fitted);
    if (planner->size_is_bound) {
        fitted.window = window_of(shape);
        fitted.width = side_bound(values, WIDTH, shape.width, fitted.width);
        fitted.height = side_bound(values, HEIGHT, shape.height, fitted.height);
    }
    if (!planner_check_size(planner, fitted.width, fitted.height) ||
        (mode == FIT_COVER && !place_window(planner, values, &fitted.window)) ||
        !scale(planner, fitted, filter_of(values)))
        return false;

    planner->size_is_bound &= mode == FIT_INSIDE;
    if (mode != FIT_CONTAIN)
        return true;
    const int width = values[WIDTH].integer, height = values[HEIGHT].integer;
    return background_extend(planner, width, height,
                             (int)((width - fitted.width) * gravity_across(gravity)),
                             (int)((height - fitted.height) * gravity_down(gravity)));
}

const struct operation resize_operation = {
    .name = "resize",
    .help = "Scales the image to a box, with Pillow's filters.",
    .params =
        {
            [WIDTH] = {"width", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                       .help = "The width of the box, in pixels."},
            [HEIGHT] = {"height", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                        .help = "The height of the box, in pixels."},
            [FIT] = {"fit", PARAM_WORD, .words = fits, .fallback = "inside",
                     .help =
                         "inside keeps the aspect within the box, and needs only one side. The "
                         "others need both and give exactly that size: cover crops, contain pads "
                         "with the background, and fill stretches."},
            [FILTER] = {"filter", PARAM_WORD, .words = filters, .fallback = "lanczos3",
                        .help =
                            "lanczos3 is the sharpest. box averages, and nearest keeps pixel art "
                            "hard-edged."},
            [GRAVITY] = {"gravity", PARAM_WORD, .words = crop_gravity_words, .fallback = "center",
                         .help = "The part that cover keeps, or where contain puts the image. With "
                                 "cover, smart keeps faces, or else looks for the subject."},
            [ENLARGE] = {"enlarge", PARAM_BOOLEAN,
                         .help = "Whether the image may become larger than it is. Unless this is "
                                 "given, inside does not enlarge and contain does. contain pads "
                                 "what it may not enlarge. cover and fill always fill the box."},
            [SHORTER] = {"shorter", PARAM_INTEGER, 1, MAX_STATED_SIDE,
                         .help =
                             "Instead of a box, the length of the shorter side. As in torchvision, "
                             "the longer side is rounded down, and the image may become larger."},
            [ANTIALIAS] = {"antialias", PARAM_BOOLEAN, .fallback = "true",
                           .help = "false samples as OpenCV's INTER_LINEAR does, or with "
                                   "filter=bicubic as its INTER_CUBIC. That is for models that "
                                   "were trained so: it turns fine detail into moire."},
            [FOCUS] = FOCUS_PARAM,
        },
    .plan = plan,
    .shrinkage = shrinkage,
    .scale = drawing_scale,
};
