/* Takes the samples that a reader delivers to those of its frames. */
#pragma once

#include "codec/coder.h"
#include "codec/color/profile.h"

/* Whether the profile is for the page's kind of colour. */
bool profile_fits(const struct profile *profile, struct page page);

/*
 * Fills the frames from `stored`, whose pages are laid out as page_storage() and may be the frames.
 */
bool samples_convert(const struct decoding *decoding, const struct image *stored);
