/* How a thread writes a block's Huffman symbols, and the bits that follow each (T.81 F.1.2). */
#pragma once

#include <stdlib.h>

#include "codec/jpeg/huffman.h"
#include "gpu/intrinsics.h"

/* Writes into a stream of zeros that other threads write too. With no stream it only measures. */
struct bit_writer {
    uint32_t *stream;
    int position;
    /* There are no codes yet. Tables count their symbols, and `position` only the other bits. */
    bool tallies;
};

/* `length` is 1 to 31. */
PORTABLE void put_bits(struct bit_writer *writer, uint32_t bits, int length)
{
    if (writer->stream) {
        uint32_t *words = &writer->stream[writer->position >> 5];
        const uint64_t placed = (uint64_t)bits << (64 - length - (writer->position & 31));
        or_in_place(&words[0], (uint32_t)(placed >> 32));
        if ((uint32_t)placed)
            or_in_place(&words[1], (uint32_t)placed);
    }
    writer->position += length;
}

/* The symbol's code from huffman_assign_codes(), and then the lowest `size` bits of `extra`. */
PORTABLE void put_symbol(struct bit_writer *writer, uint32_t *table, int symbol, int extra,
                         int size)
{
    if (writer->tallies) {
        add_in_place(&table[symbol], 1);
        writer->position += size;
        return;
    }
    const uint32_t code = table[symbol];
    const uint32_t bits = (uint32_t)extra & ((1U << size) - 1);
    put_bits(writer, code >> CODE_LENGTH_BITS << size | bits, (int)(code & 31) + size);
}

/* The code for `zeros` and the value's size, then the value. */
PORTABLE void put_value(struct bit_writer *writer, uint32_t *table, int zeros, int value)
{
    const int size = bit_length((uint32_t)abs(value));
    put_symbol(writer, table, zeros << 4 | size, value < 0 ? value - 1 : value, size);
}

/*
 * Writes the coefficients that have a bit in `chosen`, without their lowest `shift` bits. They all
 * stand after the place `previous`. Returns the place of the last.
 */
PORTABLE int put_coefficients(struct bit_writer *writer, uint32_t *table,
                              const int16_t *coefficients, const uint32_t chosen[2], int previous,
                              int shift)
{
    UNROLLED
    for (int half = 0; half < 2; half++) {
        for (uint32_t left = chosen[half]; left; left &= left - 1) {
            const int place = 32 * half + lowest_bit(left);
            for (; place - previous > 16; previous += 16)
                put_symbol(writer, table, SIXTEEN_ZEROS, 0, 0);
            put_value(writer, table, place - previous - 1, coefficients[place] / (1 << shift));
            previous = place;
        }
    }
    return previous;
}
