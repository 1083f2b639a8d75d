/* Plans a deflate block: its strips, its codes, its header, and the bits that each strip takes. */
#pragma once

#include "gpu/codec/png/encode/bits.h"
#include "gpu/codec/png/encode/huffman.h"

struct planner {
    struct prefix_sums sums;
    uint32_t first_strip, last_strip;
    uint32_t counts[ALL_SYMBOLS], codes[ALL_SYMBOLS];
    uint8_t symbol_bits[ALL_SYMBOLS]; /* With the extra bits. */
    struct huffman_tree tree;

    /* The header's statement of the lengths: precode symbols, plus their extra bits times 32. */
    uint16_t statement[ALL_SYMBOLS];
    int statement_size;
    int literal_count, distance_count;
    uint32_t precode_counts[PRECODE_SYMBOLS], precodes[PRECODE_SYMBOLS];
    uint32_t header[HEADER_WORDS];
    uint32_t header_bits;
};

/* A strip belongs to the block that the weight before it points to. False if this one has none. */
PORTABLE bool find_strips(struct planner *planner, const struct png_encoding *encoding, int index)
{
    FIRST_THREAD
    {
        planner->first_strip = UINT32_MAX;
        planner->last_strip = 0;
    }
    uint32_t weight = 0;
    for (int first = 0; first < encoding->strip_count && (int)(weight / BLOCK_WEIGHT) <= index;
         first += CODE_THREADS) {
        EACH_THREAD (thread, CODE_THREADS)
            planner->sums.values[thread] = first + thread < encoding->strip_count
                                               ? encoding->strips[first + thread].weight
                                               : 0;
        sum_prefixes(&planner->sums, CODE_THREADS);
        EACH_THREAD (thread, CODE_THREADS) {
            if (first + thread >= encoding->strip_count ||
                (int)((weight + planner->sums.values[thread]) / BLOCK_WEIGHT) != index)
                continue;
            lower_to(&planner->first_strip, (uint32_t)(first + thread));
            raise_to(&planner->last_strip, (uint32_t)(first + thread));
        }
        weight += planner->sums.total;
    }
    return planner->first_strip <= planner->last_strip;
}

PORTABLE void state_symbol(struct planner *planner, uint32_t symbol, uint32_t extra)
{
    planner->statement[planner->statement_size++] = (uint16_t)(symbol + 32 * extra);
    planner->precode_counts[symbol]++;
}

/* States the lengths of an alphabet up to its last symbol that occurs, and returns their number. */
PORTABLE int state_lengths(struct planner *planner, const uint32_t *codes, int count)
{
    while (codes[count - 1] == 0)
        count--;
    for (int i = 0; i < count;) {
        const uint32_t length = code_length(codes[i]);
        const bool repeats = length == 0 || (i > 0 && code_length(codes[i - 1]) == length);
        const int most = length == 0 ? 138 : 6;
        int same = 1;
        while (repeats && same < most && i + same < count && code_length(codes[i + same]) == length)
            same++;
        if (same < 3) {
            state_symbol(planner, length, 0);
            i++;
            continue;
        }
        const int zeros = same < 11 ? REPEAT_FEW_ZEROS : REPEAT_MANY_ZEROS;
        const int symbol = length > 0 ? (int)REPEAT_LAST : zeros;
        state_symbol(planner, (uint32_t)symbol, (uint32_t)same - repeat_range(symbol).least);
        i += same;
    }
    return count;
}

PORTABLE void write_header(struct planner *planner, bool is_last)
{
    uint64_t precode_lengths = 0;
    for (int symbol = 0; symbol < PRECODE_SYMBOLS; symbol++)
        precode_lengths |= (uint64_t)code_length(planner->precodes[symbol])
                           << 3 * precode_place(symbol);

    struct bit_writer writer = bit_writer_at(planner->header, 0);
    put_bits(&writer, is_last | BLOCK_DYNAMIC << 1, 3);
    put_bits(&writer, (uint32_t)planner->literal_count - END_OF_BLOCK - 1, 5);
    put_bits(&writer, (uint32_t)planner->distance_count - 1, 5);
    put_bits(&writer, PRECODE_SYMBOLS - 4, 4);
    put_bits(&writer, (uint32_t)precode_lengths, 32);
    put_bits(&writer, (uint32_t)(precode_lengths >> 32), 3 * PRECODE_SYMBOLS - 32);
    for (int i = 0; i < planner->statement_size; i++) {
        const int symbol = planner->statement[i] % 32;
        put_code(&writer, planner->precodes[symbol], planner->statement[i] / 32,
                 symbol >= REPEAT_LAST ? repeat_range(symbol).extra_bits : 0);
    }
    flush_bits(&writer);
    planner->header_bits = 32 * (uint32_t)(writer.word - planner->header) + writer.count;
}

PORTABLE void make_header(struct planner *planner, bool is_last)
{
    EACH_THREAD (thread, CODE_THREADS) {
        if (thread < PRECODE_SYMBOLS)
            planner->precode_counts[thread] = 0;
        if (thread < HEADER_WORDS)
            planner->header[thread] = 0;
    }
    FIRST_THREAD
    {
        planner->statement_size = 0;
        planner->literal_count = state_lengths(planner, planner->codes, LITERAL_SYMBOLS);
        planner->distance_count =
            state_lengths(planner, planner->codes + FIRST_DISTANCE, DISTANCE_SYMBOLS);
    }
    make_code(&planner->tree, planner->precode_counts, PRECODE_SYMBOLS, LONGEST_PRECODE,
              planner->precodes);
    FIRST_THREAD
    write_header(planner, is_last);
}

PORTABLE uint32_t extra_bits_of(uint32_t symbol)
{
    if (symbol >= FIRST_DISTANCE)
        return distance_range(symbol - FIRST_DISTANCE).extra_bits;
    return symbol > END_OF_BLOCK ? length_range(symbol).extra_bits : 0;
}

PORTABLE void measure_strip(const struct planner *planner, struct strip_summary *summary,
                            uint32_t strip)
{
    uint32_t bits = strip == planner->first_strip ? planner->header_bits : 0;
    if (strip == planner->last_strip)
        bits += code_length(planner->codes[END_OF_BLOCK]);
    for (int symbol = 0; symbol < ALL_SYMBOLS; symbol++)
        bits += (uint32_t)summary->counts[symbol] * planner->symbol_bits[symbol];
    summary->bits = bits;
}

PORTABLE void plan_block(struct planner *planner, const struct png_encoding *encoding, int index)
{
    if (!find_strips(planner, encoding, index))
        return;
    const int first = (int)planner->first_strip, last = (int)planner->last_strip;
    EACH_THREAD (symbol, CODE_THREADS) {
        uint32_t count = symbol == END_OF_BLOCK;
        for (int strip = first; strip <= last; strip++)
            count += encoding->strips[strip].counts[symbol];
        planner->counts[symbol] = count;
    }
    make_code(&planner->tree, planner->counts, FIRST_DISTANCE, LONGEST_CODE, planner->codes);
    make_code(&planner->tree, planner->counts + FIRST_DISTANCE, ALL_SYMBOLS - FIRST_DISTANCE,
              LONGEST_CODE, planner->codes + FIRST_DISTANCE);
    make_header(planner, last == encoding->strip_count - 1);

    struct block_plan *block = &encoding->blocks[index];
    EACH_THREAD (thread, CODE_THREADS) {
        block->codes[thread] = planner->codes[thread];
        planner->symbol_bits[thread] =
            (uint8_t)(code_length(planner->codes[thread]) + extra_bits_of((uint32_t)thread));
        if (thread < HEADER_WORDS)
            block->header[thread] = planner->header[thread];
        if (thread > 0)
            continue;
        block->header_bits = planner->header_bits;
        block->first_strip = first;
        block->last_strip = last;
    }
    EACH_THREAD (thread, CODE_THREADS) {
        for (int strip = first + thread; strip <= last; strip += CODE_THREADS) {
            encoding->strips[strip].block = index;
            measure_strip(planner, &encoding->strips[strip], (uint32_t)strip);
        }
    }
}
