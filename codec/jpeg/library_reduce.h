/* Applies reduce.h inside libjpeg-turbo. For the helper alone. */
#pragma once

#include "codec/jpeg/library.h"

/* Whether jpeg_start_reduced() may keep the coefficients of the whole image. */
bool jpeg_keeps_coefficients(j_decompress_ptr jpeg);

/* In place of jpeg_start_decompress(), at any scale. The progress monitor must be set. */
void jpeg_start_reduced(j_decompress_ptr jpeg);
