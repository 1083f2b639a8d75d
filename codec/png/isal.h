/* Decodes the pixels of a sound PNG file, several times faster than libpng. */
#pragma once

#include "codec/reader.h"

/*
 * Writes the default image, laid out as page_storage(). False, with no error set, after the
 * deadline and for any flaw in the file: libpng has the last word on those.
 */
bool png_decode_sound(struct bytes file, struct page page, struct image image,
                      const struct deadline *deadline);
