#include "ops/url/operations.h"

#include <math.h>

#include "ops/background.h"
#include "ops/compose.h"
#include "ops/geometry.h"
#include "ops/gravity.h"
#include "ops/pixel/pixel.h"
#include "ops/smart.h"

static struct dimensions dimensions_of(const struct layer *layer)
{
    const struct shape shape = layer_shape(layer);
    return (struct dimensions){shape.width, shape.height};
}

static bool same_dimensions(struct dimensions a, struct dimensions b)
{
    return a.width == b.width && a.height == b.height;
}

static struct rect place_inside(struct anchor anchor, struct dimensions outer,
                                struct dimensions inner, double density)
{
    struct rect rect = anchor_place(anchor, outer, inner, density);
    rect.left = clamp_int(rect.left, 0, (int)outer.width - rect.width);
    rect.top = clamp_int(rect.top, 0, (int)outer.height - rect.height);
    return rect;
}

/* Finds the part of the image that would be `kept`, if all of the image were `scaled`. */
static bool choose_window(struct planner *planner, struct anchor anchor,
                          const struct framing_sizes *sizes, struct window *window)
{
    const struct dimensions image = dimensions_of(&planner->image), scaled = sizes->scaled;
    *window = (struct window){0, 0, image.width * sizes->kept.width / scaled.width,
                              image.height * sizes->kept.height / scaled.height};
    if (anchor.kind == ANCHOR_SMART)
        return smart_place(planner, window);
    const struct rect rect = place_inside(anchor, scaled, sizes->kept, sizes->density);
    window->left = image.width * rect.left / scaled.width;
    window->top = image.height * rect.top / scaled.height;
    return true;
}

/* Scales the image and crops it, in one pass over only the part that is kept. */
static bool scale_and_crop(struct planner *planner, struct anchor anchor,
                           const struct framing_sizes *sizes, bool resamples)
{
    const int width = (int)sizes->kept.width, height = (int)sizes->kept.height;
    struct window window;
    if (!choose_window(planner, anchor, sizes, &window))
        return false;
    if (resamples)
        return geometry_scale(planner, window, width, height, FILTER_LANCZOS3);
    if (!same_dimensions(sizes->kept, sizes->scaled))
        geometry_crop(planner, (struct rect){(int)lround(window.left), (int)lround(window.top),
                                             width, height});
    return true;
}

static bool has_crop(const struct framing *framing)
{
    return framing->crop.width || framing->crop.height;
}

static bool crop(struct planner *planner, const struct framing *framing)
{
    const struct dimensions image = dimensions_of(&planner->image);
    const struct framing_sizes sizes = {
        .scaled = image, .kept = framing_crop(framing, image), .density = 1};
    return scale_and_crop(planner, framing->crop_anchor, &sizes, false);
}

static bool plan_resize(struct planner *planner, const struct value *values)
{
    struct url_geometry *geometry = values->data;
    const struct framing *framing = &geometry->framing;
    geometry_turn_clockwise(planner, framing->quarter_turns);
    geometry_turn(planner,
                  (struct turn){.mirror_x = framing->mirror_x, .mirror_y = framing->mirror_y});
    if (has_crop(framing) && !crop(planner, framing))
        return false;

    const struct dimensions image = dimensions_of(&planner->image);
    const struct framing_sizes *sizes = &geometry->sizes;
    geometry->sizes =
        planner->size_is_bound ? framing_bound(framing, image) : framing_measure(framing, image);
    /* The scaled image is never made whole, so only its sides must be within bounds. */
    return planner_check_size(planner, fmax(sizes->scaled.width, sizes->scaled.height), 1) &&
           planner_check_size(planner, sizes->kept.width, sizes->kept.height) &&
           scale_and_crop(planner, framing->anchor, sizes,
                          planner->size_is_bound || !same_dimensions(sizes->scaled, image));
}

static double shrinkage(const struct value *values, struct shape shape)
{
    const struct url_geometry *geometry = values->data;
    if (has_crop(&geometry->framing))
        return 1;
    const struct dimensions image = geometry->framing.quarter_turns % 2
                                        ? (struct dimensions){shape.height, shape.width}
                                        : (struct dimensions){shape.width, shape.height};
    const struct dimensions scaled = framing_measure(&geometry->framing, image).scaled;
    return fmin(image.width / scaled.width, image.height / scaled.height);
}

/* Without a box, or with a crop, the result depends on the image's own size, so that must stay. */
static double drawing_scale(const struct value *values, struct exact_size size)
{
    struct framing framing = ((const struct url_geometry *)values->data)->framing;
    const int sides = (framing.box.width > 0) + (framing.box.height > 0);
    if (has_crop(&framing) || sides < (framing.type == RESIZING_FORCE ? 2 : 1))
        return 0;
    const struct dimensions image = framing.quarter_turns % 2
                                        ? (struct dimensions){size.height, size.width}
                                        : (struct dimensions){size.width, size.height};
    framing.enlarge = true;
    return framing_scale(&framing, image);
}

/* Grows the image to at least `wanted`. */
static bool extend(struct planner *planner, struct dimensions wanted, struct anchor anchor,
                   double density)
{
    const struct dimensions image = dimensions_of(&planner->image);
    const struct dimensions canvas = {fmax(image.width, wanted.width),
                                      fmax(image.height, wanted.height)};
    if (!planner_check_size(planner, canvas.width, canvas.height))
        return false;
    const struct rect place = place_inside(anchor, canvas, image, density);
    return (same_dimensions(canvas, image) && !planner->size_is_bound) ||
           background_extend(planner, (int)canvas.width, (int)canvas.height, place.left, place.top);
}

static bool plan_pad(struct planner *planner, const struct value *values)
{
    const struct url_geometry *geometry = values->data;
    const struct framing *framing = &geometry->framing;
    const struct framing_sizes *sizes = &geometry->sizes;
    /* A URL that pads always has a background, so one that happens to go unused is no mistake. */
    planner->background_used = true;
    if ((framing->extend &&
         !extend(planner, sizes->extended, framing->extend_anchor, sizes->density)) ||
        (framing->extend_aspect &&
         !extend(planner, sizes->in_aspect, framing->aspect_anchor, sizes->density)))
        return false;

    const struct margins padding = sizes->padding;
    const struct dimensions image = dimensions_of(&planner->image);
    const struct dimensions padded = {padding.left + image.width + padding.right,
                                      padding.top + image.height + padding.bottom};
    return same_dimensions(padded, image) ||
           extend(planner, padded, (struct anchor){.x = padding.left, .y = padding.top}, 1);
}

static bool fit_mark(struct planner *planner, struct layer *mark, double share)
{
    const struct dimensions image = dimensions_of(&planner->image), own = dimensions_of(mark);
    const double scale = share * fmin(image.width / own.width, image.height / own.height);
    const double width = fmax(round(own.width * scale), 1);
    const double height = fmax(round(own.height * scale), 1);
    return planner_check_size(planner, width, height) &&
           compose_scale_overlay(planner, mark, (int)width, (int)height);
}

/* Surrounds the mark with transparent gaps, and repeats it outward from the image's centre. */
static bool tile_mark(struct planner *planner, struct layer *mark, struct anchor gaps,
                      double density)
{
    const struct layer single = *mark;
    const struct dimensions image = dimensions_of(&planner->image), own = dimensions_of(mark);
    const double across = fmax(anchor_offset(gaps.x, image.width, density), 0);
    const double down = fmax(anchor_offset(gaps.y, image.height, density), 0);
    if (!planner_check_size(planner, own.width + across, own.height + down))
        return false;

    const struct shape tile = {(int)(own.width + across), (int)(own.height + down),
                               color_channels(mark->channels) + 1, mark->view.shape.sample};
    const int left = ((int)image.width - tile.width) / 2 % tile.width;
    const int top = ((int)image.height - tile.height) / 2 % tile.height;
    return layer_blank(planner, tile, (struct rgba){0}, mark) &&
           layer_paste(planner, &single, mark->view, (int)across / 2, (int)down / 2) &&
           layer_repeat(planner, mark, (int)image.width, (int)image.height, 1, tile.width - left,
                        tile.height - top);
}

static bool plan_watermark(struct planner *planner, const struct value *values)
{
    const struct url_geometry *geometry = values->data;
    const struct watermark *watermark = &geometry->watermark;
    const double density = geometry->sizes.density;
    struct layer mark;
    if (!compose_take_overlay(planner, &mark) ||
        (watermark->scale > 0 && !fit_mark(planner, &mark, watermark->scale)))
        return false;
    if (watermark->tile)
        return tile_mark(planner, &mark, watermark->anchor, density) &&
               compose_blend(planner, mark, 0, 0, BLEND_OVER, watermark->opacity);

    const struct rect place = anchor_place(watermark->anchor, dimensions_of(&planner->image),
                                           dimensions_of(&mark), density);
    return compose_blend_at(planner, mark, place, BLEND_OVER, watermark->opacity);
}

const struct operation url_resize_operation = {
    .name = "resize", .plan = plan_resize, .shrinkage = shrinkage, .scale = drawing_scale};
const struct operation url_pad_operation = {.name = "pad", .plan = plan_pad};
const struct operation url_watermark_operation = {
    .name = "watermark", .needs_overlay = true, .plan = plan_watermark};
