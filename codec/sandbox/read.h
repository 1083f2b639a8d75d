/* Has a helper run a format's reader, and checks whatever comes back. */
#pragma once

#include "codec/coder.h"
#include "codec/reader.h"

bool confined_probe(const struct reading *reading, struct header *header);

/* The last in every format's line. */
extern const struct decoder confined_decoder;

/*
 * Goes before it for a document, where only drawing shows how much memory is needed. It declines
 * one that takes more than is usual, so that the usual ones need not reserve what those do.
 */
extern const struct decoder frugal_decoder;
