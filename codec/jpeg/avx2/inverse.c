#include "codec/jpeg/avx2/inverse.h"

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/dct.h"

void multipliers_init(struct multipliers *multipliers, const uint16_t quantizers[64])
{
    for (int i = 0; i < 64; i++)
        for (int lane = 0; lane < BATCH_BLOCKS; lane++)
            multipliers->rows[i / 8][i % 8][lane] = (int16_t)quantizers[i];
}

/* The weight of an odd frequency in one of the first `size / 2` samples. */
AVX2_INLINE int odd_weight(int size, int sample, int frequency)
{
    /* A reduced sample is the sum of those that it covers, with weights that are rounded anew. */
    static const int of_four[2][4] = {{20995, 7373, -4926, -4176}, {8697, -17799, 11893, -1730}};
    static const int of_two[4] = {29692, -10426, 6967, -5906};
    if (size == 8)
        return dct_odd_weight(sample, frequency);
    return size == 4 ? of_four[sample][frequency / 2] : of_two[frequency / 2];
}

/* The other frequencies cancel out in those sums. */
AVX2_INLINE bool takes_frequency(int size, int frequency)
{
    return size == 8 || frequency == 0 || frequency % size != 0;
}

AVX2_INLINE void weigh_even(const __m256i in[8], int half, int size, int bias, int32x8 even[4])
{
    if (size == 8) {
        const __m256i outer = pair(in[0], in[4], half);
        const __m256i inner = pair(in[2], in[6], half);
        HOST_UNROLLED
        for (int i = 0; i < 2; i++) {
            const int32x8 level = weigh(outer, 1 << DCT_BITS, (1 - 2 * i) * (1 << DCT_BITS)) + bias;
            const int32x8 turned = weigh(inner, dct_even_weight(i, 2), dct_even_weight(i, 6));
            even[i] = level + turned;
            even[3 - i] = level - turned;
        }
        return;
    }
    const int weight = (4 << DCT_BITS) / size;
    even[0] = weigh(pair(in[0], in[0], half), weight, weight) + bias;
    if (size == 4) {
        const int32x8 turned = weigh(pair(in[2], in[6], half), 15137, -6270);
        even[1] = even[0] - turned;
        even[0] += turned;
    }
}

/* One pass: makes `size` samples, rounds `bits` of fraction away, and adds `level`. */
AVX2_INLINE void transform(const __m256i in[8], int size, int bits, int level, __m256i *out)
{
    bits += __builtin_ctz(8U / (unsigned)size);
    int32x8 samples[2][8];
    HOST_UNROLLED
    for (int half = 0; half < 2; half++) {
        int32x8 even[4];
        weigh_even(in, half, size, (2 * level + 1) << (bits - 1), even);
        const __m256i low = pair(in[1], in[3], half);
        const __m256i high = pair(in[5], in[7], half);
        HOST_UNROLLED
        for (int i = 0; i < size / 2; i++) {
            const int32x8 odd = weigh(low, odd_weight(size, i, 1), odd_weight(size, i, 3)) +
                                weigh(high, odd_weight(size, i, 5), odd_weight(size, i, 7));
            samples[half][i] = even[i] + odd;
            samples[half][size - 1 - i] = even[i] - odd;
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
    for (int x = 0; x < 8; x++) {
        if (!takes_frequency(size, x))
            continue;
        __m256i column[8];
        HOST_UNROLLED
        for (int y = 0; y < 8; y++) {
            int16_t *coefficients = batch->coefficients[zigzag(y, x)];
            column[y] = _mm256_mullo_epi16(load(coefficients), load(multipliers->rows[y][x]));
            if (takes_frequency(size, y))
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

/* At an eighth, a block is its DC value. libjpeg-turbo clamps only the nearer ones. */
AVX2_INLINE bool store_means(const struct batch *batch, const struct multipliers *multipliers,
                             uint8_t *samples)
{
    bool sound = true;
    for (int i = 0; i < BATCH_BLOCKS; i++) {
        const int mean = descale(batch->coefficients[0][i] * multipliers->rows[0][0][i], 3);
        sound &= mean >= -512 && mean < 512;
        samples[i] = clamp_byte(mean + 128);
    }
    return sound;
}

AVX2 bool inverse_transform(struct batch *batch, const struct multipliers *multipliers, int size,
                            uint8_t *samples, size_t stride)
{
    switch (size) {
    case 8:
        return transform_batch(batch, multipliers, 8, samples, stride);
    case 4:
        return transform_batch(batch, multipliers, 4, samples, stride);
    case 2:
        return transform_batch(batch, multipliers, 2, samples, stride);
    default:
        return store_means(batch, multipliers, samples);
    }
}
