/* What the JPEG encoder's kernel tells the host. */
#pragma once

#include <stddef.h>

struct jpeg_encoded {
    size_t size;
    int overflowed;
};
