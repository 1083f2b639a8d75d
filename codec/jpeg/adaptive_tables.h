/* What the host works out for adaptive quantisation, once for each image. */
#pragma once

#include "codec/jpeg/adaptive.h"
#include "codec/jpeg/scan.h"

/* A component's quantisation table, by rows. */
void adaptive_steps(const struct encode_options *options, int component, unsigned steps[64]);

/* `scan` has those steps as its quantizers, and the standard Huffman tables. */
void adaptive_tables_init(struct adaptive_tables *tables, const struct jpeg_scan *scan,
                          int component, int quality);
