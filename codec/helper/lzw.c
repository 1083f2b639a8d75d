#include "codec/helper/lzw.h"

#include <string.h>

#include "image/portable.h"

enum {
    MAX_BITS = 12,
    SHORT_STRING = 16
};

/* Every code's string already stands in the output or, if it is one byte, in the margin before. */
struct string {
    const uint8_t *start;
    size_t size;
};

/* The newest string ends with its own first byte, so the last byte is copied after the others. */
static void copy_string(uint8_t *to, struct string string)
{
    if (string.size <= SHORT_STRING)
        memmove(to, string.start, SHORT_STRING);
    else
        memcpy(to, string.start, string.size - 1);
    to[string.size - 1] = string.start[string.size - 1];
}

size_t lzw_decode(struct bytes data, int root_bits, uint8_t *out, size_t size)
{
    const uint32_t clear = 1U << root_bits, stop = clear + 1;
    struct string strings[1 << MAX_BITS], last = {0};
    uint8_t *roots = out - LZW_MARGIN;
    for (uint32_t i = 0; i < clear; i++) {
        roots[i] = (uint8_t)i;
        strings[i] = (struct string){roots + i, 1};
    }

    uint32_t count = stop + 1;
    int width = root_bits + 1;
    size_t done = 0;
    for (size_t bit = 0; done < size && bit + (size_t)width <= 8 * data.size;) {
        uint32_t window = 0;
        for (size_t i = 0; i < 3; i++)
            window |= (uint32_t)data.data[min_size(bit / 8 + i, data.size - 1)] << 8 * i;
        const uint32_t code = window >> bit % 8 & ((1U << width) - 1);
        bit += (size_t)width;
        if (code == clear) {
            count = stop + 1;
            width = root_bits + 1;
            last.size = 0;
            continue;
        }
        if (last.size > 0 && count < COUNT_OF(strings))
            strings[count++] = (struct string){last.start, last.size + 1};
        if (code == stop || code >= count)
            break;
        if (count >= 1U << width && width < MAX_BITS)
            width++;
        last = (struct string){out + done, min_size(strings[code].size, size - done)};
        copy_string(out + done, (struct string){strings[code].start, last.size});
        done += last.size;
    }
    return done;
}
