/* Writes AVIF with libavif, which cannot be stopped and so runs in the helper alone. */
#pragma once

#include "codec/encoding.h"

enum verdict avif_encode(const struct encoding *encoding) IN_HELPER;
