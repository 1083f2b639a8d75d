/*
 * What a HEIC or AVIF file says of its picture: which coded tiles it is made of, where each goes,
 * and what its colours mean. Nothing here decodes, so any decoder can start from it.
 */
#pragma once

#include "codec/heif/tiles.h"
#include "codec/reader.h"

struct composition {
    int width, height;
    int orientation;    /* EXIF's 1 to 8: the turn that is left to make. */
    struct tile *tiles; /* At least one, in the order of their layers. Each of them shows. */
    int tile_count;

    /* What the tiles have between them. */
    int depth;
    bool has_color, has_alpha, is_premultiplied;
    struct nclx nclx;            /* The container's, or else the bitstream's. */
    struct bytes icc, exif, xmp; /* The last two only if the options need them. */

    bool is_overlay;
    uint16_t background[3]; /* Of an overlay. */

    uint32_t stored_frames;
    int frame_count; /* Those that the options ask for, or one more than MAX_PAGES. */
    int *delays_ms;  /* NULL for a still. */
    uint64_t plays;
};

/* It borrows from the reading's file and pool. Its tiles are within `max_pixels`. */
bool composition_read(const struct reading *reading, struct composition *composition);
