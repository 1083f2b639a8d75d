#include "ops/url/framing.h"

#include <math.h>

#include "ops/gravity.h"
#include "ops/scale.h"

struct scaling {
    double across, down;
    double density;
};

static double crop_side(double asked, double side)
{
    if (asked == 0)
        return side;
    return fmin(asked < 1 ? fmax(round(asked * side), 1) : floor(asked), side);
}

struct dimensions framing_crop(const struct framing *framing, struct dimensions image)
{
    return (struct dimensions){crop_side(framing->crop.width, image.width),
                               crop_side(framing->crop.height, image.height)};
}

static struct scaling scaling_to_box(const struct framing *framing, struct dimensions image)
{
    const struct dimensions box = framing->box;
    const double across = box.width ? box.width / image.width : 1;
    const double down = box.height ? box.height / image.height : 1;
    if (framing->type == RESIZING_FORCE)
        return (struct scaling){across, down, framing->dpr};

    const bool alike = (image.width >= image.height) == (box.width >= box.height);
    const bool fits = framing->type == RESIZING_FIT || (framing->type == RESIZING_AUTO && !alike);
    const double both = !box.width    ? down
                        : !box.height ? across
                        : fits        ? fmin(across, down)
                                      : fmax(across, down);
    return (struct scaling){both, both, framing->dpr};
}

static void scale_by(struct scaling *scaling, double factor)
{
    scaling->across *= factor;
    scaling->down *= factor;
}

/* The density falls short of dpr where the image has too few pixels for it. */
static void prevent_enlarging(const struct framing *framing, struct scaling *scaling)
{
    const double excess = fmax(scaling->across, scaling->down);
    if (excess > 1) {
        scale_by(scaling, 1 / excess);
        /* A dpr under 1 is partly met already, unless the image is extended to the whole box. */
        if (!framing->extend)
            scaling->density *= excess;
    }
    scaling->density = fmin(scaling->density, 1 / fmin(excess, 1));
}

static struct scaling choose_scaling(const struct framing *framing, struct dimensions image)
{
    struct scaling scaling = scaling_to_box(framing, image);
    scaling.across *= framing->zoom.width;
    scaling.down *= framing->zoom.height;
    if (!framing->enlarge)
        prevent_enlarging(framing, &scaling);
    scale_by(&scaling, fmax(framing->least.width / (image.width * scaling.across), 1));
    scale_by(&scaling, fmax(framing->least.height / (image.height * scaling.down), 1));
    scale_by(&scaling, scaling.density);
    return scaling;
}

double framing_scale(const struct framing *framing, struct dimensions image)
{
    const struct scaling scaling = choose_scaling(framing, image);
    return fmax(scaling.across, scaling.down);
}

/* A side of 0 is not set, and stays so. Any other keeps at least one pixel. */
static double times(double side, double factor)
{
    return side ? fmax(round(side * factor), 1) : 0;
}

static struct dimensions box_at(const struct framing *framing, double density)
{
    return (struct dimensions){times(framing->box.width, framing->zoom.width * density),
                               times(framing->box.height, framing->zoom.height * density)};
}

static double limited(double side, double limit)
{
    return limit ? fmin(side, limit) : side;
}

/* Gives `dimensions` the aspect of `box`, by making one side longer or else one side shorter. */
static struct dimensions with_aspect(struct dimensions dimensions, struct dimensions box, bool grow)
{
    if (!box.width || !box.height)
        return dimensions;
    const bool wider = dimensions.width * box.height > dimensions.height * box.width;
    if (wider == grow)
        return (struct dimensions){dimensions.width,
                                   times(dimensions.width, box.height / box.width)};
    return (struct dimensions){times(dimensions.height, box.width / box.height), dimensions.height};
}

static struct dimensions larger(struct dimensions a, struct dimensions b)
{
    return (struct dimensions){fmax(a.width, b.width), fmax(a.height, b.height)};
}

static struct margins padding_at(const struct framing *framing, double density)
{
    const struct margins asked = framing->padding;
    return (struct margins){rint(asked.top * density), rint(asked.right * density),
                            rint(asked.bottom * density), rint(asked.left * density)};
}

static struct framing_sizes sizes_at(const struct framing *framing, struct dimensions image,
                                     struct scaling scaling)
{
    const struct dimensions box = box_at(framing, scaling.density);
    const struct dimensions scaled = {times(image.width, scaling.across),
                                      times(image.height, scaling.down)};
    struct dimensions window = box;
    if (framing->type == RESIZING_FILL_DOWN && !framing->enlarge &&
        (box.width > scaled.width || box.height > scaled.height))
        window = with_aspect(scaled, box, false);

    struct framing_sizes sizes = {
        .scaled = scaled,
        .kept = {limited(scaled.width, window.width), limited(scaled.height, window.height)},
        .padding = padding_at(framing, scaling.density),
        .density = scaling.density,
    };
    sizes.extended = framing->extend ? larger(sizes.kept, box) : sizes.kept;
    sizes.in_aspect = sizes.extended;
    if (framing->extend_aspect)
        sizes.in_aspect = larger(sizes.extended, with_aspect(sizes.kept, box, true));
    return sizes;
}

struct framing_sizes framing_measure(const struct framing *framing, struct dimensions image)
{
    struct scaling scaling = choose_scaling(framing, image);
    const struct framing_sizes sizes = sizes_at(framing, image, scaling);
    const double longest = fmax(sizes.padding.left + sizes.in_aspect.width + sizes.padding.right,
                                sizes.padding.top + sizes.in_aspect.height + sizes.padding.bottom);
    if (!framing->max_side || longest <= framing->max_side)
        return sizes;
    scale_by(&scaling, framing->max_side / longest);
    scaling.density *= framing->max_side / longest;
    return sizes_at(framing, image, scaling);
}

/* The most that one side can become. `reach` is the longest side that the framing names. */
static double side_bound(const struct framing *framing, double side, double box, double likely,
                         double reach)
{
    const bool has_least = framing->least.width || framing->least.height;
    if (!framing->enlarge && !has_least)
        return limited(side, box);
    return box ? box : fmax(likely, reach ? open_side_bound(reach) : 0);
}

struct framing_sizes framing_bound(const struct framing *framing, struct dimensions image)
{
    const double density = fmax(framing->dpr, 1);
    const struct dimensions box = box_at(framing, density);
    const struct dimensions likely =
        sizes_at(framing, image, choose_scaling(framing, image)).scaled;
    const struct dimensions named = larger(box, framing->least);
    const double reach = fmax(named.width, named.height);
    const struct dimensions kept = {
        side_bound(framing, image.width, box.width, likely.width, reach),
        side_bound(framing, image.height, box.height, likely.height, reach)};
    const struct dimensions extended = framing->extend ? larger(kept, box) : kept;
    return (struct framing_sizes){
        .scaled = kept,
        .kept = kept,
        .extended = extended,
        .in_aspect = framing->extend_aspect ? larger(extended, box) : extended,
        .padding = padding_at(framing, density),
        .density = density,
    };
}

double anchor_offset(double offset, double side, double density)
{
    return rint(offset * (fabs(offset) < 1 ? side : density));
}

/* `share` is the part of the spare room that lies before the inner rectangle: 0, 0.5 or 1. */
static int place_on_axis(double share, double offset, double outer, double inner, double density)
{
    const double inward = anchor_offset(offset, outer, density);
    return (int)(ceil((outer - inner) * share) + (share == 1 ? -inward : inward));
}

struct rect anchor_place(struct anchor anchor, struct dimensions outer, struct dimensions inner,
                         double density)
{
    struct rect rect = {0, 0, (int)inner.width, (int)inner.height};
    if (anchor.kind == ANCHOR_FOCUS) {
        rect.left = (int)rint(anchor.x * outer.width) - rect.width / 2;
        rect.top = (int)rint(anchor.y * outer.height) - rect.height / 2;
    } else {
        rect.left =
            place_on_axis(gravity_across(anchor.kind), anchor.x, outer.width, inner.width, density);
        rect.top =
            place_on_axis(gravity_down(anchor.kind), anchor.y, outer.height, inner.height, density);
    }
    return rect;
}
