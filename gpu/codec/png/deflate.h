/* The constants of deflate (RFC 1951) and its zlib wrapper (RFC 1950), for both directions. */
#pragma once

#include "gpu/intrinsics.h"

enum {
    ZLIB_HEADER_BYTES = 2,
    ADLER_BYTES = 4,
    ADLER_MODULUS = 65521,
    WINDOW_BYTES = 32768,
    SHORTEST_MATCH = 3,
    LONGEST_MATCH = 258,
    LONGEST_CODE = 15,

    END_OF_BLOCK = 256,
    LITERAL_SYMBOLS = 286, /* With END_OF_BLOCK and the lengths of matches. */
    DISTANCE_SYMBOLS = 30,
    /*
     * Both alphabets share arrays. The fixed codes have two more symbols each, which never occur.
     */
    FIRST_DISTANCE = LITERAL_SYMBOLS + 2,
    ALL_SYMBOLS = FIRST_DISTANCE + DISTANCE_SYMBOLS + 2,

    /* The precode is the code in which a header states the lengths of the other two. */
    PRECODE_SYMBOLS = 19,
    LONGEST_PRECODE = 7,
    REPEAT_LAST = 16,
    REPEAT_FEW_ZEROS = 17,
    REPEAT_MANY_ZEROS = 18,
};

enum block_type {
    BLOCK_STORED,
    BLOCK_FIXED,
    BLOCK_DYNAMIC,
    BLOCK_INVALID
};

/* The place of a precode symbol's length in a header: 16, 17, 18, 0, 8, 7, 9, 6, 10 and so on. */
PORTABLE int precode_place(int symbol)
{
    if (symbol >= REPEAT_LAST)
        return symbol - REPEAT_LAST;
    if (symbol == 0)
        return 3;
    return symbol >= 8 ? 2 * symbol - 12 : 19 - 2 * symbol;
}

/* The values that a symbol stands for: the least, plus a number of so many extra bits. */
struct range {
    uint32_t least;
    uint32_t extra_bits;
};

PORTABLE struct range repeat_range(int symbol)
{
    const struct range range = {symbol == REPEAT_MANY_ZEROS ? 11U : 3U,
                                symbol == REPEAT_MANY_ZEROS ? 7U : (uint32_t)symbol - 14};
    return range;
}

/* Ranges double in width after every `per_width` symbols, once twice as many have passed. */
PORTABLE struct range widening_range(uint32_t index, uint32_t per_width, uint32_t least)
{
    const uint32_t extra_bits = index < per_width ? 0 : index / per_width - 1;
    const struct range range = {least + ((index - extra_bits * per_width) << extra_bits),
                                extra_bits};
    return range;
}

PORTABLE struct range length_range(uint32_t symbol)
{
    const struct range longest = {LONGEST_MATCH, 0};
    return symbol == LITERAL_SYMBOLS - 1
               ? longest
               : widening_range(symbol - END_OF_BLOCK - 1, 4, SHORTEST_MATCH);
}

PORTABLE struct range distance_range(uint32_t symbol)
{
    return widening_range(symbol, 2, 1);
}

/* The index of the range that holds the value `beyond` above the very least. */
PORTABLE uint32_t widening_index(uint32_t beyond, uint32_t per_width)
{
    const uint32_t extra_bits = (uint32_t)bit_length(beyond / (2 * per_width));
    return extra_bits * per_width + (beyond >> extra_bits);
}

PORTABLE uint32_t length_symbol(uint32_t length)
{
    return length == LONGEST_MATCH ? LITERAL_SYMBOLS - 1
                                   : END_OF_BLOCK + 1 + widening_index(length - SHORTEST_MATCH, 4);
}

PORTABLE uint32_t distance_symbol(uint32_t distance)
{
    return widening_index(distance - 1, 2);
}

PORTABLE uint32_t low_bits(uint32_t word, uint32_t count)
{
    return word & ~(UINT32_MAX << count);
}

/* The 32 bits from `position` on. This reads the word after the one that holds it, too. */
PORTABLE uint32_t peek_bits(const uint32_t *words, uint32_t position)
{
    return funnel_right(words[position / 32], words[position / 32 + 1], position);
}
