/* What the PNG encoder's kernels tell the host. */
#pragma once

#include <stdint.h>

struct png_encoded {
    uint32_t size; /* Of the zlib stream without its checksum, or 0 if that did not fit. */
    uint32_t checksum;
};
