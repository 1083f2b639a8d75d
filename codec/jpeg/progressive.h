/*
 * Reads a progressive file's coefficients on the host, for either back end to turn into pixels.
 *
 * A refining scan means nothing without the scans before it, so the GPU cannot read it from a
 * guess.
 */
#pragma once

#include "codec/jpeg/band.h"

size_t progressive_scratch_bytes(const struct jpeg_scan *scan);

/*
 * Points `spectrum` into `scratch`. False unless the file is flawless and has every bit, and each
 * scan ends before `deadline`, on clock_ms().
 */
bool progressive_read(const struct jpeg_scan *scan, void *scratch, double deadline,
                      struct spectrum *spectrum);
