#include "codec/jpeg/avx2/forward.h"

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/dct.h"

/* Exact for dividends below 2^15 (Granlund and Montgomery's method). */
void divisors_init(struct divisors *divisors, const uint16_t quantizers[64])
{
    for (int i = 0; i < 64; i++) {
        const uint32_t divisor = DCT_GAIN * quantizers[i];
        const int bits = 32 - __builtin_clz(divisor - 1);
        const uint32_t reciprocal = ((1U << (15 + bits)) + divisor - 1) / divisor;
        divisors->rows[i / 8][i % 8] =
            (struct divisor){divisor / 2 * 0x10001, reciprocal * 0x10001, 0x10001U << (17 - bits)};
    }
}

/* One row of each block, as a vector for each column. */
AVX2_INLINE void load_row(const uint8_t *row, int16x16 columns[8])
{
    const __m256i by_turns = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15));
    __m256i twos[4];
    HOST_UNROLLED
    for (int i = 0; i < 4; i++)
        twos[i] = _mm256_shuffle_epi8(load_halves(row + 16 * i, 64), by_turns);
    HOST_UNROLLED
    for (int half = 0; half < 2; half++) {
        const __m256i left = pair(twos[0], twos[1], half);
        const __m256i right = pair(twos[2], twos[3], half);
        const __m256i eights[2] = {_mm256_unpacklo_epi32(left, right),
                                   _mm256_unpackhi_epi32(left, right)};
        HOST_UNROLLED
        for (int i = 0; i < 4; i++)
            columns[4 * half + i] = (int16x16)widen(eights[i / 2], i % 2);
    }
}

/* One pass of the forward DCT, in place. It rounds `bits` of fraction away. */
AVX2_INLINE void transform(int16x16 v[8], int bits)
{
    int16x16 sums[4];
    __m256i differences[4];
    HOST_UNROLLED
    for (int i = 0; i < 4; i++) {
        sums[i] = v[i] + v[7 - i];
        differences[i] = (__m256i)(v[i] - v[7 - i]);
    }
    const int16x16 outer = sums[0] + sums[3];
    const int16x16 inner = sums[1] + sums[2];
    if (bits < DCT_BITS) {
        v[0] = (outer + inner) << (DCT_BITS - bits);
        v[4] = (outer - inner) << (DCT_BITS - bits);
    } else {
        const int16_t half = 1 << (bits - DCT_BITS - 1);
        v[0] = (outer + half + inner) >> (bits - DCT_BITS);
        v[4] = (outer + half - inner) >> (bits - DCT_BITS);
    }

    int32x8 turned[8][2];
    HOST_UNROLLED
    for (int half = 0; half < 2; half++) {
        const __m256i even = pair((__m256i)(sums[0] - sums[3]), (__m256i)(sums[1] - sums[2]), half);
        const __m256i low = pair(differences[0], differences[1], half);
        const __m256i high = pair(differences[2], differences[3], half);
        HOST_UNROLLED
        for (int k = 2; k < 8; k += 4)
            turned[k][half] = weigh(even, dct_even_weight(0, k), dct_even_weight(1, k));
        HOST_UNROLLED
        for (int k = 1; k < 8; k += 2)
            turned[k][half] = weigh(low, dct_odd_weight(0, k), dct_odd_weight(1, k)) +
                              weigh(high, dct_odd_weight(2, k), dct_odd_weight(3, k));
    }
    const int rounding = 1 << (bits - 1);
    HOST_UNROLLED
    for (int k = 1; k < 8; k++)
        if (k != 4)
            v[k] = (int16x16)pack(turned[k][0] + rounding, turned[k][1] + rounding, bits);
}

AVX2_INLINE __m256i divide(__m256i magnitude, const struct divisor *divisor)
{
    magnitude = _mm256_add_epi16(magnitude, _mm256_set1_epi32((int)divisor->half));
    magnitude = _mm256_mulhi_epu16(magnitude, _mm256_set1_epi32((int)divisor->reciprocal));
    return _mm256_mulhi_epu16(magnitude, _mm256_set1_epi32((int)divisor->scale));
}

/*
 * Joins four vectors of 16-bit partial masks into each block's 64-bit mask of nonzero coefficients.
 */
AVX2_INLINE void store_masks(const __m256i quarters[4], uint64_t *masks)
{
    HOST_UNROLLED
    for (int half = 0; half < 2; half++) {
        const __m256i low = pair(quarters[0], quarters[1], half);
        const __m256i high = pair(quarters[2], quarters[3], half);
        store_halves((uint8_t *)&masks[4 * half], 64, _mm256_unpacklo_epi32(low, high));
        store_halves((uint8_t *)&masks[4 * half + 2], 64, _mm256_unpackhi_epi32(low, high));
    }
}

AVX2 void forward_transform(const uint8_t *samples, size_t stride, const struct divisors *divisors,
                            struct batch *batch, uint64_t nonzero[BATCH_BLOCKS])
{
    int16x16 columns[8][8];
    for (int y = 0; y < 8; y++) {
        int16x16 row[8];
        load_row(samples + (size_t)y * stride, row);
        transform(row, DCT_BITS - DCT_GUARD_BITS);
        /* This does JPEG's level shift, as if 128 had been taken from each sample. */
        row[0] -= 8 * 128 << DCT_GUARD_BITS;
        HOST_UNROLLED
        for (int x = 0; x < 8; x++)
            columns[x][y] = row[x];
    }

    __m256i quarters[4] = {0};
    HOST_UNROLLED
    for (int x = 0; x < 8; x++) {
        transform(columns[x], DCT_BITS + DCT_GUARD_BITS);
        HOST_UNROLLED
        for (int y = 0; y < 8; y++) {
            const int place = zigzag(y, x);
            const __m256i value = (__m256i)columns[x][y];
            const __m256i magnitude = divide(_mm256_abs_epi16(value), &divisors->rows[y][x]);
            store(batch->coefficients[place], _mm256_sign_epi16(magnitude, value));
            if (place > 0)
                quarters[place / 16] |=
                    _mm256_sign_epi16(_mm256_set1_epi16((int16_t)(1 << place % 16)), magnitude);
        }
    }
    store_masks(quarters, nonzero);
}
