/* Has a helper run an encoder of the host's, where the deadline can end it. */
#pragma once

#include "codec/coder.h"

bool confined_encode(const struct encoder *encoder, const struct encoding *encoding,
                     const struct needs *needs);
