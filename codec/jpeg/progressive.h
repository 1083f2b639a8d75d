/*
 * Reads a progressive file's coefficients on the host, for either back end to turn into pixels.
 *
 * A refining scan means nothing without the scans before it, so the GPU cannot read it from a
 * guess.
 */
#pragma once

#include "codec/jpeg/band.h"
#include "codec/jpeg/scan.h"
#include "image/deadline.h"

#define PROGRESSIVE_READ_MS 1.8 /* Of one core for a megapixel. */

/*
 * The picture's scan, marked with the parts of a progressive file that cannot show in the result.
 */
struct jpeg_scan progressive_scan_for(const struct decoding *decoding);

size_t progressive_scratch_bytes(const struct jpeg_scan *scan);

/*
 * Points `spectrum` into `scratch`. False unless the file has every bit, what is read of it is
 * flawless, and each scan ends before the deadline.
 */
bool progressive_read(const struct jpeg_scan *scan, void *scratch, const struct deadline *deadline,
                      struct spectrum *spectrum);
