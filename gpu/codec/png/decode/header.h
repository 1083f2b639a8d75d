/*
 * Reads the header of a deflate block (RFC 1951, section 3.2.7), by zlib's rules for what is valid.
 */
#pragma once

#include "gpu/codec/png/deflate.h"

enum {
    PRECODE_START = 17, /* The bits of a dynamic header before the precode's lengths. */
    PRECODE_LOOKUP = 1 << LONGEST_PRECODE,
};

PORTABLE uint32_t precode_count(uint32_t opening)
{
    return (opening >> 13 & 15) + 4;
}

/* The precode's lengths, three bits each, for the header at `position`. */
PORTABLE uint64_t precode_lengths(const uint32_t *words, uint32_t position)
{
    const uint64_t bits = peek_bits(words, position + PRECODE_START) |
                          (uint64_t)peek_bits(words, position + PRECODE_START + 32) << 32;
    return bits & ~(UINT64_MAX << 3 * precode_count(peek_bits(words, position)));
}

/* The places of a lookup of the precode that a code of this length fills. */
PORTABLE uint32_t precode_share(uint32_t length)
{
    return (PRECODE_LOOKUP >> length) % PRECODE_LOOKUP;
}

/* Each entry is a symbol times 8 plus its length. False unless the code is complete. */
PORTABLE bool fill_precode_lookup(uint8_t *lookup, uint64_t lengths)
{
    /* Byte n of `next` is the next code of length n, with zeros appended to make seven bits. */
    uint64_t next = 0;
    uint32_t filled = 0;
    for (int i = 0; i < PRECODE_SYMBOLS; i++) {
        const uint32_t length = lengths >> 3 * i & 7;
        filled += precode_share(length);
        next += precode_share(length) * (0x0101010101010100U << 8 * length);
    }
    if (filled != PRECODE_LOOKUP)
        return false;

    for (int symbol = 0; symbol < PRECODE_SYMBOLS; symbol++) {
        const uint32_t length = lengths >> 3 * precode_place(symbol) & 7;
        const uint32_t code = next >> 8 * length & 0xFF;
        for (uint32_t i = 0; i < precode_share(length); i++)
            lookup[code + i] = (uint8_t)(8 * (uint32_t)symbol + length);
        next += (uint64_t)precode_share(length) << 8 * length;
    }
    return true;
}

struct length_reader {
    const uint32_t *words;
    uint32_t position;
    uint32_t length;  /* The last one read, or more than LONGEST_CODE before the first. */
    uint32_t repeats; /* How often it is still to be used. */
};

PORTABLE void read_length(struct length_reader *reader, const uint8_t *lookup)
{
    const uint32_t bits = peek_bits(reader->words, reader->position);
    const uint32_t entry = lookup[reverse_bits(bits, LONGEST_PRECODE)];
    const uint32_t symbol = entry / 8;
    reader->position += entry % 8;
    reader->repeats = 1;
    if (symbol != REPEAT_LAST)
        reader->length = symbol < REPEAT_LAST ? symbol : 0;
    if (symbol >= REPEAT_LAST) {
        const struct range range = repeat_range((int)symbol);
        reader->repeats = range.least + low_bits(bits >> entry % 8, range.extra_bits);
        reader->position += range.extra_bits;
    }
}

PORTABLE bool read_alphabet(struct length_reader *reader, const uint8_t *lookup, uint32_t count,
                            uint8_t *lengths)
{
    const uint32_t complete = 1 << LONGEST_CODE;
    uint32_t filled = 0, used = 0;
    for (uint32_t symbol = 0; symbol < count && filled <= complete; symbol++, reader->repeats--) {
        if (reader->repeats == 0)
            read_length(reader, lookup);
        filled += (complete >> reader->length) % complete;
        used += reader->length > 0;
        lengths[symbol] = (uint8_t)reader->length;
    }
    /* A code may also be empty, or have one symbol of one bit. */
    return filled == complete || (used < 2 && filled == used * complete / 2);
}

/*
 * Returns the position after the dynamic header at `position`, or 0 if that is not valid. `lengths`
 * has ALL_SYMBOLS places, and is aligned to 16.
 */
PORTABLE uint32_t read_dynamic_header(const uint32_t *words, uint32_t position, uint8_t *lengths)
{
    const uint32_t opening = peek_bits(words, position);
    const uint32_t literals = (opening >> 3 & 31) + END_OF_BLOCK + 1;
    const uint32_t distances = (opening >> 8 & 31) + 1;
    uint8_t lookup[PRECODE_LOOKUP];
    if (literals > LITERAL_SYMBOLS || distances > DISTANCE_SYMBOLS ||
        !fill_precode_lookup(lookup, precode_lengths(words, position)))
        return 0;

    const struct sixteen_bytes zeros = {{0}};
    for (int i = END_OF_BLOCK / 16; i < ALL_SYMBOLS / 16; i++)
        ((struct sixteen_bytes *)lengths)[i] = zeros;
    struct length_reader reader = {words, position + PRECODE_START + 3 * precode_count(opening),
                                   LONGEST_CODE + 1, 0};
    const bool valid = read_alphabet(&reader, lookup, literals, lengths) &&
                       read_alphabet(&reader, lookup, distances, lengths + FIRST_DISTANCE) &&
                       reader.repeats == 0 && lengths[0] <= LONGEST_CODE &&
                       lengths[END_OF_BLOCK] > 0;
    return valid ? reader.position : 0;
}

PORTABLE uint8_t fixed_length(int symbol)
{
    if (symbol >= FIRST_DISTANCE)
        return 5;
    if (symbol < 144 || symbol >= 280)
        return 8;
    return symbol < END_OF_BLOCK ? 9 : 7;
}
