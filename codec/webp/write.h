/* Makes a WebP file of a VP8 frame that was coded elsewhere, as on the GPU. */
#pragma once

#include "codec/coder.h"

extern const struct encoder webp_encoder;

/* What the file takes beyond the frame, which is libwebp's work on the alpha channel. */
struct needs webp_container_needs(const struct encoding *encoding);

/*
 * Writes all that comes before the frame's two partitions, and makes room for them. `alpha` is that
 * channel as a gray image, and has no pixels if there is none.
 */
bool webp_begin_file(const struct encoding *encoding, struct image alpha, size_t mode_bytes,
                     size_t token_bytes);
bool webp_end_file(const struct encoding *encoding);

/* Adds the encoding's metadata to the whole file in its `out`. */
bool webp_add_metadata(const struct encoding *encoding);
