/* From RGB to rows of the three planes, exactly as libjpeg-turbo does it. */
#pragma once

#include "codec/jpeg/avx2/batch.h"

/* Writes `width` samples to each row, and repeats the last up to a multiple of 32. */
void convert_to_ycc(const uint8_t *pixels, int width, uint8_t *luma, uint8_t *blue, uint8_t *red);

/* Makes `width` means of two samples across, and of two rows unless `lower` is NULL. */
void halve_chroma(const uint8_t *upper, const uint8_t *lower, int width, uint8_t *chroma);
