/* A HEIC file's pictures, straight from libde265. libheif is slow to place them. */
#pragma once

#include "codec/reader.h"

/*
 * Fills an RGB image from the primary item, which is one picture or a grid. False for any other
 * kind and for any fault in the file: libheif has the last word on those.
 */
bool hevc_decode(const struct reading *reading, struct reduction reduction, struct image image);
