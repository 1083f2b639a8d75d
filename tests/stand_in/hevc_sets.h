/* Turns NVDEC's description of a picture back into the NAL units that libde265 needs. */
#pragma once

#include <glib.h>

#include "gpu/codec/heif/library.h"

enum {
    UNIT_LENGTH_BYTES = 4
};

/* An SPS, a PPS and the slice, each after its length. */
GByteArray *hevc_write_units(const CUVIDPICPARAMS *picture);
