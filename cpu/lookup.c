#include "cpu/lookup.h"

#include <string.h>

#ifdef __x86_64__

/* Returns how many it has done. */
VBMI static int look_up_vectors(const uint8_t *table, const uint8_t *from, uint8_t *to, int count)
{
    __m512i vectors[4];
    for (int i = 0; i < 4; i++)
        vectors[i] = _mm512_loadu_si512(table + 64 * i);
    int i = 0;
    for (; i + 64 <= count; i += 64)
        _mm512_storeu_si512(to + i, look_up_vector(vectors, _mm512_loadu_si512(from + i)));
    return i;
}

#endif

void look_up(const uint8_t *table, const uint8_t *from, uint8_t *to, int count)
{
    int i = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vbmi"))
        i = look_up_vectors(table, from, to, count);
#endif
    /* Whole words in and out leave the loads to the table. */
    for (; i + 8 <= count; i += 8) {
        uint64_t word, found = 0;
        memcpy(&word, from + i, sizeof word);
        for (int shift = 0; shift < 64; shift += 8)
            found |= (uint64_t)table[(word >> shift) & 255] << shift;
        memcpy(to + i, &found, sizeof found);
    }
    for (; i < count; i++)
        to[i] = table[from[i]];
}
