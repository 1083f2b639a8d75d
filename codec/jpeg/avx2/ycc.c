#include "codec/jpeg/avx2/ycc.h"

#include <string.h>

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/ycbcr.h"

/* For each of four pixels, one channel and then green, as int16. */
AVX2_INLINE __m256i beside_green(__m256i pixels, int channel)
{
    const int8_t c = (int8_t)channel;
    const __m128i places =
        _mm_setr_epi8(c, -1, 1, -1, c + 3, -1, 4, -1, c + 6, -1, 7, -1, c + 9, -1, 10, -1);
    return _mm256_shuffle_epi8(pixels, _mm256_broadcastsi128_si256(places));
}

/* Converts 32 pixels. It reads four bytes past them. */
AVX2_INLINE void convert_32(const uint8_t *pixels, uint8_t *const rows[3], int x)
{
    int32x8 sums[3][4];
    HOST_UNROLLED
    for (int i = 0; i < 4; i++) {
        const __m256i eight = load_halves(pixels + 12 * i, 48);
        const __m256i reds = beside_green(eight, 0);
        const __m256i blues = beside_green(eight, 2);
        /* The largest weights fit int16 only in two parts, or negated. */
        sums[0][i] = weigh(reds, Y_PER_RED, Y_PER_GREEN / 2) +
                     weigh(blues, Y_PER_BLUE, Y_PER_GREEN / 2) + (1 << 15);
        sums[1][i] = weigh(reds, CB_PER_RED, CB_PER_GREEN) - weigh(blues, -CB_PER_BLUE, 0) +
                     ((128 << 16) + CHROMA_HALF);
        sums[2][i] = weigh(blues, CR_PER_BLUE, CR_PER_GREEN) - weigh(reds, -CR_PER_RED, 0) +
                     ((128 << 16) + CHROMA_HALF);
    }
    HOST_UNROLLED
    for (int c = 0; c < 3; c++)
        store(rows[c] + x, _mm256_packus_epi16(pack(sums[c][0], sums[c][1], 16),
                                               pack(sums[c][2], sums[c][3], 16)));
}

AVX2 void convert_to_ycc(const uint8_t *pixels, int width, uint8_t *luma, uint8_t *blue,
                         uint8_t *red)
{
    uint8_t *const rows[3] = {luma, blue, red};
    int x = 0;
    for (; x + 34 <= width; x += 32) {
        prefetch_pixels(pixels + 3 * x);
        convert_32(pixels + 3 * x, rows, x);
    }
    for (; x < width; x += 32) {
        uint8_t last[3 * 34] = {0};
        const int count = min_int(width - x, 32);
        memcpy(last, pixels + 3 * x, 3 * (size_t)count);
        convert_32(last, rows, x);
        for (int c = 0; c < 3; c++)
            memset(rows[c] + x + count, rows[c][x + count - 1], (size_t)(32 - count));
    }
}

AVX2 void halve_chroma(const uint8_t *upper, const uint8_t *lower, int width, uint8_t *chroma)
{
    const int bits = lower ? 2 : 1;
    const __m256i rounding =
        _mm256_set1_epi32(mean_rounding(bits, 1) << 16 | mean_rounding(bits, 0));
    const __m256i ones = _mm256_set1_epi8(1);
    for (int x = 0; x < width; x += 16) {
        __m256i sum = _mm256_add_epi16(_mm256_maddubs_epi16(load(upper + 2 * x), ones), rounding);
        if (lower)
            sum = _mm256_add_epi16(sum, _mm256_maddubs_epi16(load(lower + 2 * x), ones));
        sum = _mm256_srli_epi16(sum, bits);
        _mm_storeu_si128(
            (__m128i *)(chroma + x),
            _mm_packus_epi16(_mm256_castsi256_si128(sum), _mm256_extracti128_si256(sum, 1)));
    }
}
