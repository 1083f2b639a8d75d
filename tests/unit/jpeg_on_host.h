/* Runs what the JPEG kernels' threads do on the host, one thread after another. */
#pragma once

#include "codec/jpeg_scan.h"

/* False where the GPU would hand the file to libjpeg-turbo. */
bool host_decode(const struct jpeg_scan *scan, struct reduction reduction, void *pixels);

/* Appends the scan's data. False where the GPU would hand the image to libjpeg-turbo. */
bool host_encode(const struct jpeg_scan *scan, struct image image, struct buffer *out);
