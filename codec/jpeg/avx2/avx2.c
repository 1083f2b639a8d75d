#include "codec/jpeg/avx2/avx2.h"

/* Every processor with these two has the rest of what AVX2 in vector.h names. */
bool jpeg_avx2_available(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
