/* What encoders have in common. */
#pragma once

#include "codec/coder.h"

/* Summed over all the frames. */
size_t encoding_pixels(const struct encoding *encoding);
size_t encoding_bytes(const struct encoding *encoding);
/* Of the largest frame. */
size_t encoding_frame_pixels(const struct encoding *encoding);

/* Fails unless all frames have one size. */
bool encoding_check_animation(const struct encoding *encoding);

/* Returns false, having named the format and the library's reason. */
bool encoding_failed(const struct encoding *encoding, const char *cause);

/* `image` with `channels` and no gaps between rows. Its pixels are NULL on failure. */
struct image encoding_repack(const struct encoding *encoding, struct image image, int channels);
