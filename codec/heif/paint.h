/* Puts a tile's decoded planes in their place on the page. */
#pragma once

#include "codec/heif/convert.h"
#include "codec/heif/tiles.h"
#include "image/image.h"

/* In rising order of harm. */
enum outcome {
    OUTCOME_OK,
    OUTCOME_INCOMPLETE, /* There is a picture, but parts of it are wrong. */
    OUTCOME_UNKNOWN_MATRIX,
    OUTCOME_WRONG_SIZE,
    OUTCOME_CORRUPT,
    OUTCOME_CUT_OFF,
    OUTCOME_NO_MEMORY
};

/*
 * `page` is laid out as page_storage(), with 16-bit samples if `wide`. A tile of colour makes its
 * area opaque, so tiles of alpha are painted after it.
 */
enum outcome tile_paint(const struct tile *tile, struct planes planes, struct image page,
                        bool wide);

/* What painting allocates if the planes have another size than the tile's place. */
size_t tile_scaled_bytes(const struct tile *tile);
