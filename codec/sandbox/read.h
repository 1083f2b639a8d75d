/* Has a helper run a format's reader, and checks whatever comes back. */
#pragma once

#include "codec/coder.h"
#include "codec/reader.h"

bool confined_probe(const struct reading *reading, struct header *header);

/* The last in every format's line. */
extern const struct decoder confined_decoder;
