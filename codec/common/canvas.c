#include "codec/common/canvas.h"

struct image canvas_make(const struct reading *reading, struct shape shape)
{
    return image_at(pool_alloc(reading->pool, shape_bytes(shape), reading->error), shape);
}

struct image patch_area(struct image image, struct patch patch)
{
    image.width = clamp_int(image.width - patch.x, 0, patch.image.width);
    image.height = image.width ? clamp_int(image.height - patch.y, 0, patch.image.height) : 0;
    if (image.height > 0)
        image.pixels = image_row(image, patch.y) + (ptrdiff_t)patch.x * image.channels;
    return image;
}

static void blend_pixel(uint8_t *under, const uint8_t *over, int colors, bool under_has_alpha)
{
    const int over_weight = 255 * over[colors];
    const int under_weight = (255 - over[colors]) * (under_has_alpha ? under[colors] : 255);
    const int total = over_weight + under_weight;
    for (int c = 0; c < colors; c++)
        under[c] = (uint8_t)((over[c] * over_weight + under[c] * under_weight + total / 2) / total);
    if (under_has_alpha)
        under[colors] = (uint8_t)((total + 127) / 255);
}

static void blend(struct image area, struct image patch)
{
    const int colors = patch.channels - 1;
    for (int y = 0; y < area.height; y++) {
        uint8_t *under = image_row(area, y);
        const uint8_t *over = image_row(patch, y);
        for (int x = 0; x < area.width; x++, under += area.channels, over += patch.channels) {
            if (over[colors] == 255 && colors == 3) {
                memcpy(under, over, 3);
                under[area.channels - 1] = over[area.channels - 1];
            } else if (over[colors] > 0) {
                blend_pixel(under, over, colors, area.channels > colors);
            }
        }
    }
}

void canvas_dispose(struct image canvas, struct patch patch, struct image frame)
{
    if (patch.disposal == DISPOSE_KEEP)
        image_copy(patch_area(canvas, patch), patch_area(frame, patch));
    else if (patch.disposal == DISPOSE_CLEAR)
        image_clear(patch_area(canvas, patch));
}

void canvas_show(struct image canvas, struct patch patch, struct image frame)
{
    image_copy(frame, canvas);
    if (patch.blends)
        blend(patch_area(frame, patch), patch.image);
    else
        image_copy(patch_area(frame, patch), patch.image);
    canvas_dispose(canvas, patch, frame);
}
