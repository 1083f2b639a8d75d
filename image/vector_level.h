/* Which vector instructions this processor has. */
#pragma once

/* Each level has all that the one before it has. */
enum vector_level {
    VECTORS_PORTABLE, /* What the compiler takes for granted, which on ARM includes NEON. */
    VECTORS_AVX2,     /* With BMI2, and so with BMI and LZCNT. */
    VECTORS_VNNI,     /* AVX-512's dot products. */
    VECTORS_VBMI      /* AVX-512's byte permutes. */
};

static inline enum vector_level vector_level(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return VECTORS_PORTABLE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vnni"))
        return VECTORS_AVX2;
    return __builtin_cpu_supports("avx512vbmi") ? VECTORS_VBMI : VECTORS_VNNI;
#else
    return VECTORS_PORTABLE;
#endif
}
