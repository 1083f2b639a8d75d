/* Runs our own JPEG coders on the host, and compares the decoders with libjpeg-turbo. */
#pragma once

#include "codec/jpeg/scan.h"

enum coder {
    KERNELS, /* What the GPU's threads do, one thread after another. */
    VECTORS, /* The host's own, on images of any size. */
};

enum finding {
    NOT_PLAIN,
    REJECTED, /* The file would be handed to libjpeg-turbo. */
    DECODED,  /* To its pixels exactly; or within 50 dB, by the kernels at a reduced scale. */
    WRONG,    /* Accepted, though libjpeg-turbo refuses it or gives other pixels. */
};

bool host_can_run(enum coder coder);

enum finding host_judge(enum coder coder, struct bytes file, struct reduction reduction,
                        uint64_t max_pixels);

/* Appends the scan's data. False where the image would be handed to libjpeg-turbo. */
bool host_encode(enum coder coder, const struct jpeg_scan *scan, const struct encoding *encoding);
