/* Makes a tile of a coded picture, if we can decode it within what the container promises. */
#pragma once

#include "codec/heif/items.h"
#include "codec/heif/tiles.h"

/* `tile` comes with its samples and the container's size, which is 0 if that is not stated. */
bool coded_describe(const struct reading *reading, const char *type, struct properties properties,
                    int frame_count, struct tile *tile);

/* The most pixels that one tile may have. */
uint64_t coded_pixel_limit(const struct reading *reading);

/* Refuses a file for a feature that has a four-character code. Returns false. */
bool refuse_type(const struct reading *reading, const char *feature, const char *type);
