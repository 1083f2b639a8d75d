/* Tells NVDEC what its own parser would have found in a picture's headers. */
#pragma once

#include "codec/heif/hevc_parameters.h"
#include "gpu/codec/heif/library.h"

/* Fills in all but the surface and the slice. */
void nvdec_describe_picture(const struct hevc_parameters *parameters, CUVIDPICPARAMS *picture);
