/* Makes the outline of a composition, if it is of the plain kind that an outline can describe. */
#pragma once

#include "codec/heif/composition.h"

/* Any other kind leaves `outline` empty. Fails only for lack of memory. */
bool outline_make(const struct reading *reading, const struct composition *composition,
                  struct bytes *outline);
