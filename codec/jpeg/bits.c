#include "codec/jpeg/bits.h"

#include "codec/binary.h"
#include "codec/jpeg/scan.h"

int take_marker(struct bytes *rest)
{
    size_t i = 0;
    while (i < rest->size && rest->data[i] == 0xFF)
        i++;
    if (i == 0 || i == rest->size)
        return -1;
    const int code = rest->data[i];
    *rest = bytes_from(*rest, i + 1);
    return code;
}

size_t take_unstuffed(struct bytes *rest, uint8_t *clean, size_t room)
{
    size_t size = 0;
    for (bool stuffed = true; stuffed && rest->size > 0;) {
        const size_t most = min_size(rest->size, room - size);
        const uint8_t *high = memchr(rest->data, 0xFF, most);
        const size_t plain = high ? (size_t)(high - rest->data) : most;
        stuffed = high && plain + 1 < rest->size && high[1] == 0;
        memcpy(clean + size, rest->data, plain + stuffed);
        size += plain + stuffed;
        *rest = bytes_from(*rest, stuffed ? plain + 2 : plain);
    }
    return size;
}

bool append_stuffed(struct bytes rest, struct buffer *out, struct error *error)
{
    if (!buffer_reserve(out, 2 * rest.size, error))
        return false;
    while (rest.size > 0) {
        const uint8_t *high = memchr(rest.data, 0xFF, rest.size);
        const size_t size = high ? (size_t)(high - rest.data) + 1 : rest.size;
        memcpy(out->data + out->size, rest.data, size);
        out->size += size;
        if (high)
            out->data[out->size++] = 0;
        rest = (struct bytes){rest.data + size, rest.size - size};
    }
    return true;
}

bool code_table_init(struct code_table *table, const struct huffman_spec *spec, bool is_dc)
{
    if (!huffman_table_init(&table->table, spec, is_dc))
        return false;
    memset(table->lookup, 0, sizeof table->lookup);
    struct huffman_code *next = table->lookup;
    const uint8_t *symbol = spec->symbols;
    for (int length = 1; length <= CODE_BITS; length++)
        for (int i = 0; i < spec->counts[length - 1]; i++, symbol++)
            for (int j = 0; j < 1 << (CODE_BITS - length); j++)
                *next++ = (struct huffman_code){(uint8_t)length, *symbol};
    return true;
}
