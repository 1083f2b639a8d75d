#include "codec/jpeg/avx2/avx2.h"

/* A processor with AVX2 and BMI2 has every other extension that vector.h's AVX2 macro enables. */
bool jpeg_avx2_available(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
