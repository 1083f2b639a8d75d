#include "codec/jpeg/avx2/coder.h"

#include <endian.h>
#include <string.h>

#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/bits.h"
#include "codec/jpeg/scan.h"

static void build_codes(struct code *codes, int count, const struct huffman_spec *spec)
{
    uint32_t packed[256] = {0};
    huffman_assign_codes(packed, spec);
    for (int symbol = 0; symbol < count; symbol++) {
        const uint32_t size = (uint32_t)symbol & 15;
        codes[symbol] = (struct code){packed[symbol] >> CODE_LENGTH_BITS << size,
                                      packed[symbol] % (1 << CODE_LENGTH_BITS) + size};
    }
}

/* `values` points to the entry for 0. JPEG writes a negative value v as the low bits of v - 1. */
static void list_values(struct value *values)
{
    values[0] = (struct value){0, 0};
    for (int size = 1; 1 << (size - 1) <= MAX_VALUE; size++) {
        for (int i = 0, half = 1 << (size - 1); i < half; i++) {
            values[1 - 2 * half + i] = (struct value){i, size};
            values[half + i] = (struct value){half + i, size};
        }
    }
}

void coder_init(struct coder *coder, const struct jpeg_scan *scan)
{
    coder->grid = grid_of(scan);
    for (int i = 0; i < min_int(scan->shape.channels, 2); i++) {
        build_codes(coder->dc[i], COUNT_OF(coder->dc[i]), &scan->components[i].dc);
        build_codes(coder->ac[i], COUNT_OF(coder->ac[i]), &scan->components[i].ac);
    }
    list_values(&coder->values[MAX_VALUE]);
    memset(coder->predictors, 0, sizeof coder->predictors);
    list_batch_places(&coder->grid, coder->places);
    coder->pending = coder->pending_count = 0;
}

/* A bit writer with room for two symbols between one flush() and the next. */
struct writer {
    uint8_t *next;
    uint64_t bits;
    uint64_t count;
};

AVX2_INLINE void put_code(struct writer *writer, struct code code, uint32_t value_bits)
{
    writer->bits = writer->bits << code.length | (code.bits | value_bits);
    writer->count += code.length;
}

/* `codes` is the row of the table for the preceding zero run, indexed by the value's bit size. */
AVX2_INLINE void put_value(struct writer *writer, const struct code *codes,
                           const struct value *value)
{
    put_code(writer, codes[value->size], value->bits);
}

/* Without a branch: it stores eight bytes, and moves past those that are whole. */
AVX2_INLINE void flush(struct writer *writer)
{
    const uint64_t bytes = htobe64(writer->bits << -writer->count % 64);
    memcpy(writer->next, &bytes, sizeof bytes);
    writer->next += writer->count / 8;
    writer->count %= 8;
}

AVX2_INLINE void put_ac(struct writer *writer, const struct code *codes, const struct value *values,
                        const int16_t *block, uint64_t nonzero)
{
    size_t next = 1;
    while (nonzero) {
        HOST_UNROLLED
        for (int i = 0; i < 2; i++) {
            const size_t place = _tzcnt_u64(nonzero);
            size_t zeros = place - next;
            for (; __builtin_expect(zeros >= 16, 0); zeros -= 16) {
                put_code(writer, codes[SIXTEEN_ZEROS], 0);
                flush(writer);
            }
            put_value(writer, &codes[zeros << 4], &values[block[place * BATCH_BLOCKS]]);
            next = place + 1;
            nonzero &= nonzero - 1;
            if (!nonzero)
                break;
        }
        flush(writer);
    }
    if (next < 64)
        put_code(writer, codes[END_OF_BLOCK], 0);
}

static AVX2 bool drain(struct coder *coder, struct writer writer, struct buffer *out,
                       struct error *error)
{
    flush(&writer);
    coder->pending = writer.bits;
    coder->pending_count = (unsigned)writer.count;
    const struct bytes whole = {coder->unstuffed, (size_t)(writer.next - coder->unstuffed)};
    return append_stuffed(whole, out, error);
}

AVX2 bool coder_write(struct coder *coder, int mcus, struct buffer *out, struct error *error)
{
    struct writer writer = {coder->unstuffed, coder->pending, coder->pending_count};
    const struct value *values = &coder->values[MAX_VALUE];
    const struct batch_place *end = &coder->places[mcus * coder->grid.slots];
    for (const struct batch_place *it = coder->places; it < end; it++) {
        const int16_t *block = &coder->batches[it->batch].coefficients[0][it->lane];
        const uint64_t nonzero = coder->nonzero[it->batch][it->lane];
        const bool chroma = it->component > 0;
        const int difference = block[0] - coder->predictors[it->component];
        coder->predictors[it->component] = block[0];
        put_value(&writer, coder->dc[chroma], &values[difference]);
        flush(&writer);
        put_ac(&writer, coder->ac[chroma], values, block, nonzero);
    }
    return drain(coder, writer, out, error);
}

bool coder_finish(struct coder *coder, struct buffer *out, struct error *error)
{
    const uint8_t last = (uint8_t)((coder->pending << 8 | 0xFF) >> coder->pending_count);
    return append_stuffed((struct bytes){&last, coder->pending_count > 0}, out, error);
}
