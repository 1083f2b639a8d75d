/* Places several things in one allocation. Lay them out once with no base to learn its size. */
#pragma once

#include "image/image.h"

struct layout {
    uint8_t *base;
    size_t size;
};

static inline void *layout_add(struct layout *layout, size_t size)
{
    void *place = layout->base ? layout->base + layout->size : NULL;
    layout->size += align_up(size, BLOCK_ALIGNMENT);
    return place;
}

static inline struct image layout_image(struct layout *layout, struct shape shape)
{
    return image_at(layout_add(layout, shape_bytes(shape)), shape);
}
