/* Gives an AVIF sequence a number of plays, which libavif before 1.0 cannot write. */
#pragma once

#include "codec/binary.h"

/* `file` is a whole sequence from libavif, whose movie has the timescale of its tracks. */
bool sequence_limit_plays(struct buffer *file, int plays, struct error *error);
