/* Reads the fields of AV1's and HEVC's headers, most significant bit first. */
#pragma once

#include "codec/heif/bitstream.h"

enum {
    LARGEST_NUMBER = 1 << 24 /* Stands for any that is larger. */
};

struct bits {
    struct bytes bytes;
    bool is_escaped; /* HEVC's emulation prevention: a 3 that follows two zeros is no data. */
    size_t at;
};

/* Up to 31 bits. Missing ones are zero. */
static inline int take_bits(struct bits *bits, int count)
{
    int number = 0;
    for (; count > 0; count--, bits->at++) {
        if (bits->is_escaped && bits->at % 8 == 0 && bits->at >= 16 &&
            bytes_match(bits->bytes, bits->at / 8 - 2, LITERAL("\0\0\3")))
            bits->at += 8;
        const int byte = bits->at / 8 < bits->bytes.size ? bits->bytes.data[bits->at / 8] : 0;
        number = number << 1 | (byte >> (7 - bits->at % 8) & 1);
    }
    return number;
}

static inline bool take_flag(struct bits *bits)
{
    return take_bits(bits, 1);
}

static inline void skip_bits(struct bits *bits, int count)
{
    while (count-- > 0)
        take_flag(bits);
}

/* A flag, and that many bits if it is set. */
static inline bool skip_optional(struct bits *bits, int count)
{
    const bool present = take_flag(bits);
    skip_bits(bits, present ? count : 0);
    return present;
}

static inline int take_exp_golomb(struct bits *bits)
{
    int zeros = 0;
    while (zeros < 31 && !take_flag(bits))
        zeros++;
    const size_t number = ((size_t)1 << zeros) - 1 + (size_t)take_bits(bits, zeros);
    return (int)min_size(number, LARGEST_NUMBER);
}

static inline void take_color_description(struct bits *bits, struct nclx *nclx)
{
    nclx->primaries = (uint16_t)take_bits(bits, 8);
    nclx->transfer = (uint16_t)take_bits(bits, 8);
    nclx->matrix = (uint16_t)take_bits(bits, 8);
}
