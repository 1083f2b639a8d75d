/* Stands in for this folder on other architectures, where libjpeg-turbo keeps all the work. */
#include <stdlib.h>

#include "codec/jpeg/avx2/avx2.h"

bool jpeg_avx2_decode(const struct jpeg_scan *scan, int shrink, struct image image,
                      const struct deadline *deadline)
{
    (void)scan, (void)shrink, (void)image, (void)deadline;
    abort();
}

bool jpeg_avx2_encode(const struct jpeg_scan *scan, const struct encoding *encoding)
{
    (void)scan, (void)encoding;
    abort();
}
