/* Runs what the JPEG kernels' threads do on the host, one thread after another. */
#pragma once

#include "codec/jpeg/scan.h"

enum verdict {
    NOT_PLAIN,
    REJECTED, /* The GPU would hand the file to libjpeg-turbo. */
    DECODED,  /* To libjpeg-turbo's pixels: exactly at full size, and within 50 dB at a reduced one.
               */
    WRONG,    /* Accepted, though libjpeg-turbo refuses it or gives other pixels. */
};

enum verdict host_judge(struct bytes file, struct reduction reduction, uint64_t max_pixels);

/* Appends the scan's data. False where the GPU would hand the image to libjpeg-turbo. */
bool host_encode(const struct jpeg_scan *scan, struct image image, struct buffer *out);
