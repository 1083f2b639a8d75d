#include "ops/compose.h"

#include <math.h>

#include "ops/gravity.h"
#include "ops/pixel/pixel.h"
#include "ops/scale.h"

bool compose_blend(struct planner *planner, struct layer overlay, int left, int top,
                   enum blend_mode mode, double strength)
{
    struct shape shape = layer_shape(&planner->image);
    if (blend_is_mask(mode))
        shape.channels = color_channels(shape.channels) + 1;
    else if (color_channels(overlay.channels) > color_channels(shape.channels))
        shape.channels += 2;
    if (!layer_flush(planner, &planner->image) || !layer_flush(planner, &overlay))
        return false;
    struct step *step = layer_step(planner, &planner->image, STEP_BLEND, shape);
    if (!step)
        return false;
    step->blend = (struct blend){
        .left = left, .top = top, .mode = mode, .strength = (int)lround(strength * WEIGHT_ONE)};
    return steps_link_image(&planner->steps, &step->blend.overlay, overlay.view);
}

/* Narrows the overlay and its place to what lies inside the image. Warns if nothing does. */
static bool crop_to_image(struct planner *planner, struct layer *overlay, struct rect *placed)
{
    const struct rect all = *placed;
    if (!rect_clip(placed, layer_shape(&planner->image))) {
        warnings_add(planner->warnings, "blend: the overlay lies outside the image");
        return false;
    }
    layer_crop(overlay, (struct rect){placed->left - all.left, placed->top - all.top, placed->width,
                                      placed->height});
    return true;
}

bool compose_blend_at(struct planner *planner, struct layer overlay, struct rect placed,
                      enum blend_mode mode, double strength)
{
    if (crop_to_image(planner, &overlay, &placed))
        return compose_blend(planner, overlay, placed.left, placed.top, mode, strength);
    /* Still a blend, so that the result's channels do not depend on the position. */
    layer_crop(&overlay, (struct rect){0, 0, 1, 1});
    return compose_blend(planner, overlay, 0, 0, mode, 0);
}

bool compose_mask_at(struct planner *planner, struct layer mask, struct rect placed,
                     double strength)
{
    const enum blend_mode mode = channels_have_alpha(mask.channels) ? BLEND_MASK : BLEND_GRAY_MASK;
    if (mode == BLEND_GRAY_MASK && !layer_gray(planner, &mask))
        return false;

    struct shape whole = layer_shape(&mask);
    whole.width = layer_shape(&planner->image).width;
    whole.height = layer_shape(&planner->image).height;
    const bool shows = crop_to_image(planner, &mask, &placed);
    if (shows && placed.width == whole.width && placed.height == whole.height &&
        !planner->size_is_bound)
        return compose_blend(planner, mask, 0, 0, mode, strength);

    struct layer canvas;
    return layer_blank(planner, whole, (struct rgba){0}, &canvas) &&
           (!shows || layer_paste(planner, &mask, canvas.view, placed.left, placed.top)) &&
           compose_blend(planner, canvas, 0, 0, mode, strength);
}

bool compose_take_overlay(struct planner *planner, struct layer *overlay)
{
    *overlay = planner->overlay;
    planner->unscaled_overlays++;
    const enum sample_type sample =
        min_int(overlay->view.shape.sample, planner->image.view.shape.sample);
    return layer_flush(planner, &planner->image) && layer_convert(planner, overlay, sample);
}

bool compose_scale_overlay(struct planner *planner, struct layer *overlay, int width, int height)
{
    planner->unscaled_overlays--;
    planner->widest_overlay = max_int(planner->widest_overlay, width);
    return layer_scale(planner, overlay, window_of(layer_shape(overlay)), width, height,
                       FILTER_LANCZOS3);
}

bool compose_clear_hidden(struct planner *planner)
{
    const struct layer image = planner->image;
    return !channels_have_alpha(image.channels) ||
           (layer_blank(planner, layer_shape(&image), (struct rgba){0}, &planner->image) &&
            compose_blend(planner, image, 0, 0, BLEND_OVER, 1));
}

struct step *compose_gray_filter(struct planner *planner, enum step_kind kind)
{
    if (!channels_have_alpha(planner->image.channels))
        return planner_filter(planner, kind);
    if (!layer_flush(planner, &planner->image))
        return NULL;

    struct layer gray = planner->image;
    if (!layer_flatten(planner, &gray, (struct rgba){.alpha = 255}))
        return NULL;
    struct step *step = layer_step(planner, &gray, kind, layer_shape(&gray));
    return step && compose_blend(planner, gray, 0, 0, BLEND_RECOLOR, 1) ? step : NULL;
}

bool compose_region(struct planner *planner, struct value value, struct rect *region)
{
    const struct shape shape = layer_shape(&planner->image);
    const double *numbers = value.list.items;
    if (value.list.count != 4 || numbers[2] <= 0 || numbers[3] <= 0)
        return planner_refuse(planner,
                              "region must be x,y,width,height, with a width and height above 0");
    /* Rounds outwards, so that all of an area that is to be hidden is covered. */
    region->left = (int)floor(numbers[0]);
    region->top = (int)floor(numbers[1]);
    region->width = (int)ceil(numbers[0] + numbers[2]) - region->left;
    region->height = (int)ceil(numbers[1] + numbers[3]) - region->top;
    if (!rect_clip(region, shape))
        return planner_refuse(planner, "region %g,%g,%g,%g lies outside the image of %dx%d",
                              numbers[0], numbers[1], numbers[2], numbers[3], shape.width,
                              shape.height);
    return true;
}

bool compose_patch(struct planner *planner, const struct layer *patch, struct rect region)
{
    struct layer *image = &planner->image;
    return layer_copy(planner, image, image->channels) &&
           layer_paste(planner, patch, image->view, region.left, region.top);
}
