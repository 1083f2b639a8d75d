/* Builds a composition's list of tiles from items or tracks. */
#pragma once

#include "codec/heif/composition.h"
#include "codec/heif/tracks.h"

struct assembly {
    const struct reading *reading;
    struct composition *composition;
    struct items items;
    size_t images;          /* Met so far, each counted as often as it is used. */
    size_t inspected_bytes; /* Of their bitstreams. */
    int layer;
};

/* Each adds the tiles of a picture and of its alpha, and crops and turns them. */
bool assemble_item(struct assembly *assembly, struct item *item, bool transform,
                   struct mosaic *mosaic);
/* `alpha` may be NULL. */
bool assemble_tracks(struct assembly *assembly, const struct track *color,
                     const struct track *alpha, struct mosaic *mosaic);
