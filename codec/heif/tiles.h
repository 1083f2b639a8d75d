/* Coded pictures, and how crops, turns and recipes move them about until they lie on the page. */
#pragma once

#include "codec/heif/bitstream.h"

struct rectangle {
    int x, y, width, height;
};

/* Rows and columns are exchanged first, and the result is mirrored. */
struct turn {
    bool transposed, left_to_right, top_to_bottom;
};

struct tile {
    enum coding coding;
    struct bytes config;         /* The content of `hvcC` or `av1C`, with the parameter sets. */
    const struct bytes *samples; /* One for each frame. Empty if the file ends before it. */
    struct bitstream bitstream;
    int operating_point, spatial_layer; /* Of AV1. The layer is -1 for the best there is. */
    struct nclx nclx;                   /* The container's, which outranks the bitstream's. */
    int width, height;                  /* As the container gives them. */

    struct turn turn;
    struct rectangle place;   /* Of the whole picture, once it is turned and scaled. */
    struct rectangle visible; /* The part of `place` that shows. */
    bool is_alpha;
    int layer;   /* Of an overlay. Only tiles of different layers cover each other. */
    bool blends; /* The layer is laid over the page by its alpha. */
};

/* The tiles from `first` to before `end` of a list, which make one image. */
struct mosaic {
    int first, end;
    int width, height;
    struct turn turn; /* That it has had as a whole. */
};

/* Makes `area`, which may reach beyond the image, the whole image. */
void mosaic_crop(struct tile *tiles, struct mosaic *mosaic, struct rectangle area);
void mosaic_turn(struct tile *tiles, struct mosaic *mosaic, struct turn turn);
/* False if a tile would grow beyond reason. */
bool mosaic_scale(struct tile *tiles, struct mosaic *mosaic, int width, int height);

struct turn turn_inverse(struct turn turn);
/* As EXIF's 1 to 8. */
int turn_orientation(struct turn turn);

static inline struct nclx tile_nclx(const struct tile *tile)
{
    return tile->nclx.is_stated ? tile->nclx : tile->bitstream.nclx;
}

/* The size that a tile's picture must have before it is turned, and the part of it that shows. */
struct rectangle tile_size(const struct tile *tile);
struct rectangle tile_source(const struct tile *tile);

enum {
    MAX_SCALED_SIDE = 16384 /* libyuv's positions are 16.16 fixed-point numbers. */
};
