#include "codec/jpeg/avx2/avx2.h"

enum {
    /* A narrower image leaves batches half empty, and a smaller one does not repay the tables. */
    MIN_WIDTH = 128,
    MIN_PIXELS = 40000
};

/* Every processor with these two has the rest of what AVX2 in vector.h names. */
bool jpeg_avx2_takes(struct shape shape)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           shape.width >= MIN_WIDTH && shape_pixels(shape) >= MIN_PIXELS;
}
