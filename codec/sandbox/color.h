/* Has a helper parse a colour profile with lcms2, and checks whatever comes back. */
#pragma once

#include "codec/color/profile.h"

/* From `icc` or, if that is empty, from the tags. */
bool confined_profile(struct bytes icc, const struct color_tags *tags,
                      const struct deadline *deadline, struct profile *profile,
                      struct error *error);

/* Fills a table from color_table_new(). It fails with ERROR_DAMAGED_IMAGE if lcms2 cannot. */
bool confined_color_table(struct bytes icc, const struct deadline *deadline,
                          struct color_table *table, struct error *error);
