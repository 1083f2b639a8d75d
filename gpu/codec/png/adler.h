/* The Adler-32 checksum of a PNG's rows, as sums that threads can add up in any order. */
#pragma once

#include "gpu/codec/block.h"
#include "gpu/codec/png/deflate.h"

enum {
    ROW_THREADS = 128,      /* In a thread block that goes along one row. */
    MAX_SUMMED_ROWS = 65535 /* More could overflow `struct adler`. */
};

struct adler {
    uint32_t bytes;
    uint32_t weighted; /* Each byte times its distance from the data's end. */
};

/* One thread's bytes of a row. */
struct adler_share {
    uint32_t bytes;
    uint64_t placed; /* Each byte times its place in the row. */
};

/* Adds the word's four bytes, which lie `step` apart from `place` on. */
PORTABLE void adler_add_word(struct adler_share *share, uint32_t word, int place, int step)
{
    const uint32_t sum = (uint32_t)dot_bytes(word, 0x01010101, 0);
    share->bytes += sum;
    share->placed +=
        (uint64_t)sum * (uint32_t)place + (uint32_t)(step * dot_bytes(word, 0x03020100, 0));
}

/* `remaining` counts from the row's start to the data's end. */
PORTABLE void adler_add_share(struct adler *row, struct adler_share share, uint32_t remaining)
{
    add_in_place(&row->bytes, share.bytes);
    add_in_place(&row->weighted,
                 (uint32_t)(((uint64_t)share.bytes * remaining - share.placed) % ADLER_MODULUS));
}

PORTABLE void adler_add_row(struct adler *whole, struct adler row)
{
    add_in_place(&whole->bytes, row.bytes % ADLER_MODULUS);
    add_in_place(&whole->weighted, row.weighted % ADLER_MODULUS);
}

PORTABLE uint32_t adler_checksum(struct adler whole, uint32_t size)
{
    return (whole.weighted % ADLER_MODULUS + size) % ADLER_MODULUS << 16 |
           (whole.bytes + 1) % ADLER_MODULUS;
}
