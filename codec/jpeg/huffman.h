/* Canonical Huffman codes (T.81 annex C and F.2.2). */
#pragma once

#include <stdalign.h>

#include "image/portable.h"

struct huffman_spec;

/* Entry n is for the codes that are n + 1 bits long. */
struct huffman_table {
    /* Every code of that length, padded to 16 bits, is below this. */
    alignas(16) uint32_t limits[16];
    int32_t offsets[16]; /* Added to such a code, this gives its index in `symbols`. */
    uint8_t symbols[256];
};

struct huffman_code {
    uint8_t length; /* 0 if the table has no such code. */
    uint8_t symbol;
};

enum {
    END_OF_BLOCK = 0x00, /* Two AC symbols. */
    SIXTEEN_ZEROS = 0xF0,
    CODE_LENGTH_BITS = 5,
};

/* The best table for symbols that occur so often (T.81 K.2). libjpeg would make the same. */
void huffman_fit(struct huffman_spec *spec, const uint32_t *frequencies, int symbols);

/* For encoding: sets each symbol's entry to its code, and then its length in CODE_LENGTH_BITS. */
void huffman_assign_codes(uint32_t *codes, const struct huffman_spec *spec);

/* The marker that follows a scan's restart interval. RST0 to RST7 take turns. */
PORTABLE int restart_marker(int interval)
{
    return 0xD0 + interval % 8;
}

/* False if the table is not sound. */
bool huffman_table_init(struct huffman_table *table, const struct huffman_spec *spec, bool is_dc);

/* The code with which these 16 bits start. */
PORTABLE struct huffman_code huffman_search(const struct huffman_table *table, uint32_t top16)
{
    struct huffman_code code = {0, 0};
    if (top16 >= table->limits[15])
        return code;
    int n = 0;
    UNROLLED
    for (int step = 8; step > 0; step /= 2)
        n += top16 >= table->limits[n + step - 1] ? step : 0;
    code.length = (uint8_t)(n + 1);
    code.symbol = table->symbols[table->offsets[n] + (int)(top16 >> (15 - n))];
    return code;
}

/* The signed value that the low `size` bits stand for. */
PORTABLE int huffman_value(uint32_t bits, uint32_t size)
{
    const int mask = (1 << size) - 1;
    const int value = (int)bits & mask;
    /* A branch on the sign would be mispredicted every other time. */
    return value - (mask & (2 * value - mask) >> 31);
}
