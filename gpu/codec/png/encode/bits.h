/* Writes bits, lowest first, into words that start as zeros and that other threads write too. */
#pragma once

#include "gpu/codec/png/deflate.h"

struct bit_writer {
    uint32_t *word;
    uint64_t pending;
    uint32_t count; /* Of the pending bits: under 32. */
};

/* NOLINTNEXTLINE(readability-non-const-parameter): the writer changes them. */
PORTABLE struct bit_writer bit_writer_at(uint32_t *words, uint32_t position)
{
    const struct bit_writer writer = {words + position / 32, 0, position % 32};
    return writer;
}

/* At most 32 bits. */
PORTABLE void put_bits(struct bit_writer *writer, uint32_t bits, uint32_t count)
{
    writer->pending |= (uint64_t)bits << writer->count;
    writer->count += count;
    if (writer->count >= 32) {
        or_in_place(writer->word++, (uint32_t)writer->pending);
        writer->pending >>= 32;
        writer->count -= 32;
    }
}

PORTABLE void flush_bits(const struct bit_writer *writer)
{
    if (writer->pending)
        or_in_place(writer->word, (uint32_t)writer->pending);
}

/* A code is its bits, in the order of writing, times 16 plus their number. */
PORTABLE uint32_t code_length(uint32_t code)
{
    return code % 16;
}

PORTABLE void put_code(struct bit_writer *writer, uint32_t code, uint32_t extra,
                       uint32_t extra_bits)
{
    put_bits(writer, code / 16 | extra << code_length(code), code_length(code) + extra_bits);
}
