#include "codec/jpeg/huffman.h"

#include <string.h>

#include "codec/jpeg/scan.h"

bool huffman_table_init(struct huffman_table *table, const struct huffman_spec *spec, bool is_dc)
{
    int code = 0;
    int count = 0;
    for (int n = 0; n < 16; n++) {
        table->offsets[n] = count - code;
        code += spec->counts[n];
        count += spec->counts[n];
        /* No code may be all ones, or the padding before a marker could pass for one. */
        if (code >= 2 << n || count > 256)
            return false;
        table->limits[n] = (uint32_t)code << (15 - n);
        code *= 2;
    }
    memcpy(table->symbols, spec->symbols, (size_t)count);
    for (int i = 0; is_dc && i < count; i++)
        if (table->symbols[i] > 15)
            return false;
    return true;
}

void huffman_assign_codes(uint32_t *codes, const struct huffman_spec *spec)
{
    const uint8_t *symbol = spec->symbols;
    uint32_t code = 0;
    for (uint32_t length = 1; length <= 16; length++, code *= 2)
        for (int i = 0; i < spec->counts[length - 1]; i++)
            codes[*symbol++] = code++ << CODE_LENGTH_BITS | length;
}
