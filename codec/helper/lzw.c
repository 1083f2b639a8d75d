#include "codec/helper/lzw.h"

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
 * A code's string is what an earlier code put out, and the byte after that. So the table holds only
 * where each code's output began, and the next entry tells where it ended.
 */
static inline size_t decode(struct bytes data, uint32_t root_bits, uint8_t *out, size_t size,
                            bool tiff)
{
    const uint32_t clear = 1U << root_bits, stop = clear + 1, first = stop + 1;
    const uint8_t *starts[MAX_CODES + 1];
    uint8_t *roots = out - LZW_MARGIN, *to = out, *const end = out + size;
    for (uint32_t i = 0; i < clear; i++) {
        roots[i] = (uint8_t)i;
        starts[i] = roots + i;
    }
    starts[clear] = roots + clear;

    uint32_t next = first, width = root_bits + 1; /* `next` will stand for this code's output. */
    for (size_t bit = 0; to < end && bit + width <= 8 * data.size;) {
        const uint32_t code = code_at(data, bit, width, tiff);
        bit += width;
        if (code == clear) {
            next = first;
            width = root_bits + 1;
            continue;
        }
        if (code == stop || code >= next)
            break;
        if (next <= MAX_CODES)
            starts[next++] = to;
        if (next + tiff > 1U << width && width < MAX_BITS)
            width++;

        const uint8_t *from = starts[code];
        const size_t count = (size_t)(starts[code + 1] - from) + (code >= first);
        if (__builtin_expect(count <= SHORT_STRING && from + count <= to, 1)) {
            memmove(to, from, SHORT_STRING);
        } else { /* The newest string ends with its own first byte. */
            const size_t last = min_size(count, (size_t)(end - to)) - 1;
            memcpy(to, from, last);
            to[last] = from[last];
        }
        to += min_size(count, (size_t)(end - to));
    }
    return (size_t)(to - out);
}

VECTORIZED size_t lzw_decode_gif(struct bytes data, int root_bits, uint8_t *out, size_t size)
{
    return decode(data, (uint32_t)root_bits, out, size, false);
}

VECTORIZED size_t lzw_decode_tiff(struct bytes data, uint8_t *out, size_t size)
{
    return decode(data, 8, out, size, true);
}
