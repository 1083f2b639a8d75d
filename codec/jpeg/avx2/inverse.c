#include "codec/jpeg/avx2/inverse.h"

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/dct.h"

void multipliers_init(struct multipliers *multipliers, const uint16_t quantizers[64])
{
    for (int i = 0; i < 64; i++)
        for (int lane = 0; lane < BATCH_BLOCKS; lane++)
            multipliers->rows[i / 8][i % 8][lane] = (int16_t)quantizers[i];
}

/* What the odd frequencies add to one of the first `size / 2` samples, and take from its mirror. */
AVX2_INLINE int32x8 weigh_odd(const __m256i in[8], int half, int size, int sample)
{
    /* A reduced sample is the sum of those that it covers, with weights that are rounded anew. */
    static const int of_four[2][2] = {{20995, 7373}, {8697, -17799}};
    if (size == 2)
        return weigh(pair(in[1], in[1], half), 29692, 0);
    const __m256i low = pair(in[1], in[3], half);
    if (size == 4)
        return weigh(low, of_four[sample][0], of_four[sample][1]);
    return weigh(low, dct_odd_weight(sample, 1), dct_odd_weight(sample, 3)) +
           weigh(pair(in[5], in[7], half), dct_odd_weight(sample, 5), dct_odd_weight(sample, 7));
}

AVX2_INLINE void weigh_even(const __m256i in[8], int half, int size, int bias, int32x8 even[4])
{
    if (size == 2) {
        even[0] = weigh(pair(in[0], in[0], half), 2 << DCT_BITS, 2 << DCT_BITS) + bias;
        return;
    }
    HOST_UNROLLED
    for (int i = 0; i < 2; i++) {
        const int sign = 1 - 2 * i;
        if (size == 4) {
            even[i] = weigh(pair(in[0], in[2], half), 2 << DCT_BITS, sign * 15137) + bias;
            continue;
        }
        const int32x8 level =
            weigh(pair(in[0], in[4], half), 1 << DCT_BITS, sign * (1 << DCT_BITS)) + bias;
        const int32x8 turned =
            weigh(pair(in[2], in[6], half), dct_even_weight(i, 2), dct_even_weight(i, 6));
        even[i] = level + turned;
        even[3 - i] = level - turned;
    }
}

/*
 * One pass of the inverse DCT: makes `size` samples, rounds `bits` of fraction away, and adds
 * `level`.
 */
AVX2_INLINE void transform(const __m256i in[8], int size, int bits, int level, __m256i *out)
{
    bits += __builtin_ctz(8U / (unsigned)size);
    int32x8 samples[2][8];
    HOST_UNROLLED
    for (int half = 0; half < 2; half++) {
        int32x8 even[4];
        weigh_even(in, half, size, (2 * level + 1) << (bits - 1), even);
        HOST_UNROLLED
        for (int i = 0; i < size / 2; i++) {
            /* These may wrap around, but only for values that are out of DCT_RANGE anyway. */
            const __m256i odd = (__m256i)weigh_odd(in, half, size, i);
            samples[half][i] = (int32x8)_mm256_add_epi32((__m256i)even[i], odd);
            samples[half][size - 1 - i] = (int32x8)_mm256_sub_epi32((__m256i)even[i], odd);
        }
    }
    HOST_UNROLLED
    for (int i = 0; i < size; i++)
        out[i] = pack(samples[0][i], samples[1][i], bits);
}

/* Clamps one row of each block to bytes, and lays those rows end to end. */
AVX2_INLINE void store_row(const __m256i *columns, int size, uint8_t *row)
{
    __m256i twos[4];
    HOST_UNROLLED
    for (int x = 0; x < size; x += 4) {
        const __m256i even = _mm256_packus_epi16(columns[x], columns[(x + 2) % size]);
        const __m256i odd = _mm256_packus_epi16(columns[x + 1], columns[(x + 3) % size]);
        twos[x / 2] = _mm256_unpacklo_epi8(even, odd);
        twos[x / 2 + 1] = _mm256_unpackhi_epi8(even, odd);
    }
    if (size == 2) {
        store(row, twos[0]);
        return;
    }
    HOST_UNROLLED
    for (int half = 0; half < 2; half++) {
        const __m256i left = pair(twos[0], twos[1], half);
        if (size == 4) {
            store_halves(row + 16 * half, 32, left);
        } else {
            const __m256i right = pair(twos[2], twos[3], half);
            store_halves(row + 32 * half, 64, _mm256_unpacklo_epi32(left, right));
            store_halves(row + 32 * half + 16, 64, _mm256_unpackhi_epi32(left, right));
        }
    }
}

AVX2_INLINE bool transform_batch(struct batch *batch, const struct multipliers *multipliers,
                                 int size, uint8_t *samples, size_t stride)
{
    __m256i rows[8][8];
    __m256i range = _mm256_setzero_si256();
    HOST_UNROLLED
    for (int x = 0; x < size; x++) {
        __m256i column[8];
        HOST_UNROLLED
        for (int y = 0; y < size; y++) {
            int16_t *coefficients = batch->coefficients[zigzag(y, x)];
            column[y] = _mm256_mullo_epi16(load(coefficients), load(multipliers->rows[y][x]));
            store(coefficients, _mm256_setzero_si256());
        }
        transform(column, size, DCT_BITS - DCT_GUARD_BITS, 0, column);
        HOST_UNROLLED
        for (int y = 0; y < size; y++) {
            rows[y][x] = column[y];
            range |= _mm256_abs_epi16(column[y]);
        }
    }

    for (int y = 0; y < size; y++) {
        __m256i columns[8];
        transform(rows[y], size, SAMPLE_FRACTION_BITS, 128, columns);
        store_row(columns, size, samples + (size_t)y * stride);
    }
    return _mm256_testz_si256(range, _mm256_set1_epi16(-DCT_RANGE));
}

AVX2 bool inverse_transform(struct batch *batch, const struct multipliers *multipliers, int size,
                            uint8_t *samples, size_t stride)
{
    switch (size) {
    case 8:
        return transform_batch(batch, multipliers, 8, samples, stride);
    case 4:
        return transform_batch(batch, multipliers, 4, samples, stride);
    default:
        return transform_batch(batch, multipliers, 2, samples, stride);
    }
}
