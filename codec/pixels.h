/* Moving pixels between images on the host. */
#pragma once

#include "image/image.h"

void image_clear(struct image image);

/*
 * Fills `to` from the top left of `from`. Where their channels differ, gray is repeated or taken
 * from the first colour, and alpha is dropped or made opaque.
 */
void image_copy(struct image to, struct image from);
