/* The part of the GPU's JPEG decoder that gets a progressive file's coefficients. */
#pragma once

#include "codec/coder.h"
#include "gpu/codec/jpeg/decoding.h"

/* Adds to what the rest of the decoder needs. */
void progressive_add_needs(const struct jpeg_scan *scan, const struct jpeg_decoding *whole,
                           struct needs *needs);

/* Queues the work that fills `whole->dc` and `whole->blocks`. It has `scratch` on the card. */
enum verdict progressive_start(const struct decoding *decoding, const struct jpeg_decoding *whole,
                               void *scratch);
