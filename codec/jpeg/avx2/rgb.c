#include "codec/jpeg/avx2/rgb.h"

#include <string.h>

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/ycbcr.h"

/*
 * Interpolates 16 chroma samples, each from two neighbours in two rows. `left` and `right` weigh
 * the neighbours in quarters, and the `near` row counts three times as much as the `far` one.
 */
AVX2_INLINE __m256i blend(const uint8_t *near, const uint8_t *far, int left, int right,
                          int rounding)
{
    const int weights = right << 8 | left;
    const __m256i sum =
        _mm256_add_epi16(_mm256_maddubs_epi16(load(near), _mm256_set1_epi16(3 * weights)),
                         _mm256_maddubs_epi16(load(far), _mm256_set1_epi16(weights)));
    return _mm256_srli_epi16(_mm256_add_epi16(sum, _mm256_set1_epi16(rounding)), 4);
}

AVX2_INLINE __m256i join_bytes(__m256i even, __m256i odd)
{
    return even | _mm256_slli_epi16(odd, 8);
}

AVX2 void enlarge_chroma_row(const struct scaling *scaling, uint8_t *near, uint8_t *far, int y,
                             uint8_t *chroma)
{
    const int width = scaling->planes[1].width;
    if (scaling->chroma_across == 1) {
        const int rounding = 4 + y % 2 * 4;
        for (int x = 0; x < width; x += 32)
            store(chroma + x, join_bytes(blend(near + x, far + x, 4, 0, rounding),
                                         blend(near + x, far + x, 0, 4, rounding)));
        return;
    }

    near[-1] = near[0];
    far[-1] = far[0];
    near[width] = near[width - 1];
    far[width] = far[width - 1];
    const int other = scaling->interpolate;
    const int own = 4 - other;
    const int even_rounding = chroma_rounding(scaling->chroma_down == 2, 0);
    const int odd_rounding = chroma_rounding(scaling->chroma_down == 2, 1);
    for (int x = 0; x < width; x += 32) {
        /* The output pixels that come from the even chroma samples, and those from the odd ones. */
        __m256i twos[2];
        HOST_UNROLLED
        for (int i = 0; i < 2; i++)
            twos[i] =
                join_bytes(blend(near + x + i - 1, far + x + i - 1, other, own, even_rounding),
                           blend(near + x + i, far + x + i, own, other, odd_rounding));
        store_halves(chroma + 2 * x, 32, pair(twos[0], twos[1], 0));
        store_halves(chroma + 2 * x + 16, 32, pair(twos[0], twos[1], 1));
    }
}

/*
 * Adds weighted chroma to luma. The weight loses its lowest bit to fit int16, which changes the
 * result for no chroma value.
 */
AVX2_INLINE __m256i add_weighed(__m256i luma, __m256i chroma, int weight)
{
    const int whole = (weight + (1 << 15)) >> 16;
    const int fraction = (weight - (whole << 16)) / 2;
    HOST_UNROLLED
    for (int i = 0; i < whole; i++)
        luma = _mm256_add_epi16(luma, chroma);
    return _mm256_add_epi16(luma, _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16(fraction)));
}

AVX2_INLINE void convert_half(__m256i luma, __m256i blue, __m256i red, __m256i rgb[3])
{
    blue = _mm256_sub_epi16(blue, _mm256_set1_epi16(128));
    red = _mm256_sub_epi16(red, _mm256_set1_epi16(128));
    int32x8 green[2];
    HOST_UNROLLED
    for (int half = 0; half < 2; half++)
        green[half] = weigh(pair(blue, red, half), GREEN_PER_CB / 2, GREEN_PER_CR / 2) + (1 << 14);
    rgb[0] = add_weighed(luma, red, RED_PER_CR);
    rgb[1] = _mm256_add_epi16(luma, pack(green[0], green[1], 15));
    rgb[2] = add_weighed(luma, blue, BLUE_PER_CB);
}

/*
 * Sixteen RGB pixels fill three vectors of 16 bytes. This puts one channel's samples at their
 * places in one of them.
 */
AVX2_INLINE __m256i spread(__m256i samples, int channel, int third)
{
    static const int8_t places[] = {-1, -1, 0,  -1, -1, 1,  -1, -1, 2,  -1, -1, 3,  -1,
                                    -1, 4,  -1, -1, 5,  -1, -1, 6,  -1, -1, 7,  -1, -1,
                                    8,  -1, -1, 9,  -1, -1, 10, -1, -1, 11, -1, -1, 12,
                                    -1, -1, 13, -1, -1, 14, -1, -1, 15, -1, -1};
    const __m128i *wanted = (const __m128i *)&places[2 - channel + 16 * third];
    return _mm256_shuffle_epi8(samples, _mm256_broadcastsi128_si256(_mm_loadu_si128(wanted)));
}

AVX2_INLINE void convert_32(const uint8_t *luma, const uint8_t *blue, const uint8_t *red,
                            uint8_t *pixels)
{
    __m256i halves[2][3];
    HOST_UNROLLED
    for (int half = 0; half < 2; half++)
        convert_half(widen(load(luma), half), widen(load(blue), half), widen(load(red), half),
                     halves[half]);
    HOST_UNROLLED
    for (int third = 0; third < 3; third++) {
        __m256i bytes = _mm256_setzero_si256();
        HOST_UNROLLED
        for (int c = 0; c < 3; c++)
            bytes |= spread(_mm256_packus_epi16(halves[0][c], halves[1][c]), c, third);
        store_halves(pixels + 16 * third, 48, bytes);
    }
}

AVX2 void convert_to_rgb(const uint8_t *luma, const uint8_t *blue, const uint8_t *red, int width,
                         uint8_t *pixels)
{
    int x = 0;
    for (; x + 32 <= width; x += 32) {
        prefetch_pixels(pixels + 3 * x);
        convert_32(luma + x, blue + x, red + x, pixels + 3 * x);
    }
    if (x < width) {
        uint8_t last[3 * 32];
        convert_32(luma + x, blue + x, red + x, last);
        memcpy(pixels + 3 * x, last, 3 * (size_t)(width - x));
    }
}
