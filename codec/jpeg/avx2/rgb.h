/* From rows of the three planes to RGB, exactly as libjpeg-turbo does it. */
#pragma once

#include "codec/jpeg/avx2/batch.h"

/*
 * Makes the chroma of row `y` of the pixels from the two nearest rows of a plane, which are one and
 * the same unless it is interpolated downwards. Repeats their edge samples.
 */
void enlarge_chroma_row(const struct scaling *scaling, uint8_t *near, uint8_t *far, int y,
                        uint8_t *chroma);

/* Writes `width` pixels, and nothing beyond them. */
void convert_to_rgb(const uint8_t *luma, const uint8_t *blue, const uint8_t *red, int width,
                    uint8_t *pixels);
