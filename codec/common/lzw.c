#include "codec/common/lzw.h"

#include <endian.h>

#include "codec/binary.h"

enum {
    MAX_BITS = 12,
    MAX_CODES = 1 << MAX_BITS,
    SHORT_STRING = 16
};

/* TIFF packs codes from the high bit, and GIF from the low one. */
static inline uint32_t code_at(struct bytes data, size_t bit, uint32_t width, bool tiff)
{
    uint32_t word = 0;
    if (__builtin_expect(bit / 8 + sizeof word <= data.size, 1)) {
        memcpy(&word, data.data + bit / 8, sizeof word);
    } else {
        for (size_t i = data.size; i-- > bit / 8;)
            word = word << 8 | data.data[i];
        word = htole32(word);
    }
    return tiff ? be32toh(word) << bit % 8 >> (32 - width)
                : le32toh(word) >> bit % 8 & ((1U << width) - 1);
}

/*
 * The dictionary holds no strings: a code stands for an earlier code's output and the byte after
 * it, so it points into the output.
 */
struct table {
    const uint8_t *starts[MAX_CODES + 1]; /* The strings of one byte lie in the output's margin. */
    uint32_t sizes[MAX_CODES + 1];
};

/* The newest code's last byte may be the first that this call writes, so it is copied last. */
static inline void copy_string(uint8_t *to, const uint8_t *from, size_t size)
{
    memcpy(to, from, size - 1);
    to[size - 1] = from[size - 1];
}

static inline size_t decode(struct bytes data, uint32_t root_bits, uint8_t *out, size_t size,
                            bool tiff)
{
    const uint32_t clear = 1U << root_bits, stop = clear + 1;
    struct table table;
    uint8_t *roots = out - LZW_MARGIN, *to = out, *const end = out + size;
    for (uint32_t i = 0; i <= stop; i++) {
        roots[i % clear] = (uint8_t)(i % clear);
        table.starts[i] = roots + i % clear;
        table.sizes[i] = i < clear ? 1 : UINT32_MAX;
    }

    uint32_t next = stop + 1, width = root_bits + 1; /* `next` will stand for this code's output. */
    for (size_t bit = 0; to < end && bit + width <= 8 * data.size;) {
        const uint32_t code = code_at(data, bit, width, tiff);
        bit += width;
        if (code >= next)
            break;
        const uint8_t *from = table.starts[code];
        size_t count = table.sizes[code];
        if (__builtin_expect(count <= SHORT_STRING && from + count <= to, 1)) {
            memmove(to, from, SHORT_STRING);
        } else if (code == clear) {
            next = stop + 1;
            width = root_bits + 1;
            continue;
        } else if (code == stop) {
            break;
        } else {
            count = min_size(count, (size_t)(end - to));
            copy_string(to, from, count);
        }
        table.starts[next] = to;
        table.sizes[next] = (uint32_t)count + 1;
        to += count;
        if (__builtin_expect((next++ + tiff) >> width, 0)) {
            width = (uint32_t)min_int((int)width + 1, MAX_BITS);
            next = (uint32_t)min_int((int)next, MAX_CODES);
        }
    }
    return min_size((size_t)(to - out), size);
}

VECTORIZED size_t lzw_decode_gif(struct bytes data, int root_bits, uint8_t *out, size_t size)
{
    return decode(data, (uint32_t)root_bits, out, size, false);
}

VECTORIZED size_t lzw_decode_tiff(struct bytes data, uint8_t *out, size_t size)
{
    return decode(data, 8, out, size, true);
}
