/* The two formats that share the HEIF container. */
#pragma once

#include "codec/format.h"

extern const struct format avif_format, heic_format;
