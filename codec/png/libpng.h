/* Decodes the pixels of any PNG file whose IHDR is sound. For the helper alone. */
#pragma once

#include "codec/reader.h"

/* Writes the default image, laid out as page_storage(). */
bool png_decode_any(const struct reading *reading, struct page page, struct image image);
