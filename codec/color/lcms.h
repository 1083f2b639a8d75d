/* Parses colour profiles with lcms2. For the helper alone. */
#pragma once

#include "codec/color/profile.h"

/* These fill a zeroed profile, which stays PROFILE_BROKEN if it cannot be used. */
void profile_from_icc(struct bytes icc, struct profile *profile);
void profile_from_tags(const struct color_tags *tags, struct profile *profile);

/* For a profile of 1, 3 or 4 colours. NULL if it is broken. The caller frees it with free(). */
struct color_table *color_table_from_icc(struct bytes icc);
