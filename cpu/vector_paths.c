#include "cpu/vector_paths.h"

const struct vector_paths vector_paths[] = {
    [VECTORS_PORTABLE] = {pair_portable, weigh_portable, transpose_portable, look_up_portable,
                          bilateral_portable},
#ifdef __x86_64__
    [VECTORS_AVX2] = {pair_avx2, weigh_avx2, transpose_avx2, look_up_avx2, bilateral_portable},
    [VECTORS_VNNI] = {pair_avx2, weigh_vnni, transpose_avx2, look_up_avx2, bilateral_portable},
    [VECTORS_VBMI] = {pair_avx2, weigh_vnni, transpose_avx2, look_up_vbmi, gray_bilateral_vbmi},
#endif
};
