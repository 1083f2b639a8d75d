#include "cpu/lookup.h"

#include <string.h>

void look_up_portable(const uint8_t *table, const uint8_t *from, uint8_t *to, int count)
{
    int i = 0;
    /* Moving eight bytes at a time keeps the load ports free for the table. */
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

#ifdef __x86_64__

/* Each loop leaves what does not fill a vector to the next narrower one. */
__attribute__((target("avx2"))) void look_up_avx2(const uint8_t *table, const uint8_t *from,
                                                  uint8_t *to, int count)
{
    int i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i indices = _mm256_loadu_si256((const __m256i *)(from + i));
        __m256i found = _mm256_setzero_si256();
        /* A shuffle takes 16 entries, and gives 0 where adding 112 sets an index's top bit. */
        for (int first = 0; first < 256; first += 16) {
            const __m128i entries = _mm_loadu_si128((const __m128i *)(table + first));
            found |= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries),
                                         _mm256_adds_epu8(indices, _mm256_set1_epi8(112)));
            indices = _mm256_sub_epi8(indices, _mm256_set1_epi8(16));
        }
        _mm256_storeu_si256((__m256i *)(to + i), found);
    }
    look_up_portable(table, from + i, to + i, count - i);
}

VBMI void look_up_vbmi(const uint8_t *table, const uint8_t *from, uint8_t *to, int count)
{
    __m512i vectors[4];
    for (int i = 0; i < 4; i++)
        vectors[i] = _mm512_loadu_si512(table + 64 * i);
    int i = 0;
    for (; i + 64 <= count; i += 64)
        _mm512_storeu_si512(to + i, look_up_vector(vectors, _mm512_loadu_si512(from + i)));
    look_up_avx2(table, from + i, to + i, count - i);
}

#endif
