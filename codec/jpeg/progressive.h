/* Goes through a progressive file's scans, on the host. */
#pragma once

#include "codec/jpeg/band.h"
#include "codec/jpeg/scan.h"
#include "image/deadline.h"

enum {
    MAX_PROGRESSIVE_SCANS = 64 /* Encoders write about ten, and each is a pass over the image. */
};

#define PROGRESSIVE_READ_MS 1.8 /* Of one core for a megapixel. */

/*
 * The picture's scan, marked with the parts of a progressive file that cannot show in the result.
 */
struct jpeg_scan progressive_scan_for(const struct decoding *decoding);

/* Takes the arguments of band_decode(), and returns false to end the walk. */
typedef bool interval_visitor(const struct band *band, struct bytes data, int first_unit,
                              int end_unit, void *context);

static inline size_t progressive_clean_bytes(const struct jpeg_scan *scan)
{
    return scan->data.size + BLOCK_READ_BYTES;
}

/*
 * Unstuffs each restart interval of the scans that can show into `clean`, and visits it. False
 * unless the file has every bit, its segments are sound, and each scan ends before the deadline.
 */
bool progressive_walk(const struct jpeg_scan *scan, uint8_t *clean, const struct deadline *deadline,
                      interval_visitor *visit, void *context);

size_t progressive_scratch_bytes(const struct jpeg_scan *scan);

/* Decodes all that the walk visits, and points `spectrum` into `scratch`. False at any flaw. */
bool progressive_read(const struct jpeg_scan *scan, void *scratch, const struct deadline *deadline,
                      struct spectrum *spectrum);
