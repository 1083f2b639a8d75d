/* Takes the samples that a reader delivers to 8-bit sRGB. */
#pragma once

#include "codec/color/profile.h"

/* Whether the profile is for the page's kind of colour. */
bool profile_fits(const struct profile *profile, struct page page);

/*
 * `stored` is laid out as page_storage(), and may be `result` itself.
 * `profile` fits the page, or is NULL for samples that are sRGB or plain inks.
 */
void samples_convert(struct page page, struct profile *profile, struct image stored,
                     struct image result, struct warnings *warnings);
