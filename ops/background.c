#include "ops/background.h"

#include <string.h>

#include "ops/geometry.h"
#include "ops/pixel/map.h"

static const struct rgba white = {255, 255, 255, 255};

/* By default white, or nothing in an image with alpha. */
static struct rgba background_of_new_area(struct planner *planner)
{
    planner->background_used = true;
    if (planner->background.given)
        return planner->background.color;
    return channels_have_alpha(planner->image.channels) ? (struct rgba){0} : white;
}

/* The channels that the image needs to show that colour too. */
static int background_channels(struct planner *planner)
{
    const struct rgba color = background_of_new_area(planner);
    const int channels = planner->image.channels;
    return (rgba_is_gray(color) ? color_channels(channels) : 3) +
           (channels_have_alpha(channels) || color.alpha < 255);
}

bool background_flatten(struct planner *planner)
{
    planner->background_used = true;
    const struct rgba stated = planner->background.given ? planner->background.color : white;
    const struct pixel opaque = stage_flatten(white, pixel_of(stated));
    const struct rgba color = {(uint8_t)opaque.red, (uint8_t)opaque.green, (uint8_t)opaque.blue,
                               255};
    return layer_flatten(planner, &planner->image, color);
}

bool background_extend(struct planner *planner, int width, int height, int left, int top)
{
    const struct layer image = planner->image;
    const struct shape shape = {width, height, background_channels(planner),
                                image.view.shape.sample};
    geometry_note(planner, transform_shift(left, top));
    return layer_blank(planner, shape, background_of_new_area(planner), &planner->image) &&
           layer_paste(planner, &image, planner->image.view, left, top);
}

bool background_warp(struct planner *planner, int width, int height, const double *to_source)
{
    const struct rgba background = background_of_new_area(planner);
    const struct shape shape = {width, height, background_channels(planner)};
    struct step *step = layer_step(planner, &planner->image, STEP_WARP, shape);
    if (!step)
        return false;
    for (int i = 0; i < 9; i++)
        step->warp.matrix[i / 3][i % 3] = (float)to_source[i];
    const float *last_row = step->warp.matrix[2];
    step->warp.perspective = last_row[0] != 0 || last_row[1] != 0 || last_row[2] != 1;
    step->warp.background = background;
    geometry_note_warp(planner, to_source);
    return true;
}

void background_note_use(struct planner *planner, struct background_uses *uses)
{
    if (planner->background.given) {
        uses->colors[uses->count] = planner->background.color;
        uses->used[uses->count++] = planner->background_used;
    }
    planner->background_used = false;
}

void background_warn_if_unused(struct planner *planner, const struct background_uses *uses)
{
    for (int i = 0; i < uses->count; i++) {
        bool used = false;
        for (int k = 0; k < uses->count; k++)
            used |=
                uses->used[k] && !memcmp(&uses->colors[k], &uses->colors[i], sizeof(struct rgba));
        if (!used)
            warnings_add(planner->warnings, "background has no effect here: it fills new area, and "
                                            "shows through where the image is flattened");
    }
}
