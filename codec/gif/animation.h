/*
 * Turns an animation's whole frames into the images of a GIF. Each holds only what changes, so a
 * pixel that stays the same keeps the colour that it was first given, and nothing shimmers.
 */
#pragma once

#include "codec/coder.h"
#include "codec/common/canvas.h"
#include "codec/palette/palette.h"

/* Empty if `right` is 0. */
struct bounding_box {
    int left, top, right, bottom;
};

struct gif_image {
    struct bounding_box box;
    const struct palette *palette;
    int transparent; /* An index, perhaps the one after the palette's last. Or -1. */
    enum disposal disposal;
    int delay_ms;
    /*
     * One or two ways to draw the same, by rows. Pixels that stay are transparent in the first, and
     * repeat their colour in the second. Which one compresses better only a trial tells.
     */
    const uint8_t *indices[2];
};

struct animation;

/* Looks at all the frames. It lives in the encoding's pool. NULL on failure. */
struct animation *animation_new(const struct encoding *encoding, int colors);
size_t animation_bytes(struct shape shape);

/* The palette that serves most of the images. */
const struct palette *animation_palette(const struct animation *animation);

bool animation_has_ended(const struct animation *animation);

/* Takes the next frame, and any that repeat it. The result is valid until the next call. */
struct gif_image animation_next(struct animation *animation);
