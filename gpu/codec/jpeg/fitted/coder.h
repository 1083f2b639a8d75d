/* The parts of the GPU's JPEG encoder for the files of which jpeg_fits_tables() holds. */
#pragma once

#include "codec/coder.h"

bool fitted_takes(const struct encoding *encoding, struct needs *needs);
enum verdict fitted_start(const struct encoding *encoding);
enum verdict fitted_finish(const struct encoding *encoding);
