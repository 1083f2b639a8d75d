#include "codec/run_deflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "codec/binary.h"
#include "image/portable.h"

enum {
    END_OF_BLOCK = 256,
    SYMBOLS = 286,
    LONGEST_CODE = 15,
    SHORTEST_MATCH = 3,
    LONGEST_MATCH = 258,
    /* A token is a byte, END_OF_BLOCK, or END_OF_BLOCK plus the length of a match. */
    TOKENS = END_OF_BLOCK + LONGEST_MATCH + 1,
    TOKEN_BYTES = 3, /* At most, once coded. */
    FRAMING_BYTES = 200
};

struct code {
    uint32_t bits; /* In the order of writing, lowest first. */
    int size;
};

struct bit_writer {
    uint8_t *next;
    struct code pending;
};

static inline void put(struct bit_writer *writer, struct code code)
{
    const uint32_t bits = writer->pending.bits | code.bits << writer->pending.size;
    const unsigned size = (unsigned)(writer->pending.size + code.size);
    memcpy(writer->next, &(uint32_t){htole32(bits)}, sizeof bits);
    writer->next += size / 8;
    writer->pending = (struct code){bits >> (size & ~7U), (int)(size % 8)};
}

static const uint8_t *end_of_run(const uint8_t *at, const uint8_t *end)
{
    const uint8_t value = *at;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ value * 0x0101010101010101U;
        if (word)
            return at + __builtin_ctzll(word) / 8;
    }
    while (at < end && *at == value)
        at++;
    return at;
}

/* Returns the end of the tokens. */
static uint16_t *tokenize(struct bytes plain, uint16_t *token)
{
    const uint8_t *end = plain.data + plain.size;
    for (const uint8_t *at = plain.data; at < end;) {
        const uint8_t value = *at, *next = end_of_run(at, end);
        size_t rest = (size_t)(next - at) - 1;
        *token++ = value;
        while (rest >= SHORTEST_MATCH) {
            const size_t length = min_size(rest, LONGEST_MATCH);
            *token++ = (uint16_t)(END_OF_BLOCK + length);
            rest -= length;
        }
        token[0] = token[1] = value; /* At most two are left. */
        token += rest;
        at = next;
    }
    *token++ = END_OF_BLOCK;
    return token;
}

/* The token's symbol, and the extra bits that follow its code (section 3.2.5). */
static int symbol_of(int token, struct code *extra)
{
    const int beyond = token - END_OF_BLOCK - SHORTEST_MATCH;
    *extra = (struct code){0};
    if (beyond < 0)
        return min_int(token, END_OF_BLOCK);
    if (token == TOKENS - 1)
        return SYMBOLS - 1;
    while (beyond >> extra->size >= 8)
        extra->size++;
    extra->bits = (uint32_t)beyond & ((1U << extra->size) - 1);
    return END_OF_BLOCK + 1 + 4 * extra->size + (beyond >> extra->size);
}

static int lightest_tree(const size_t weights[SYMBOLS], int except)
{
    int best = -1;
    for (int i = 0; i < SYMBOLS; i++)
        if (i != except && weights[i] > 0 && (best < 0 || weights[i] < weights[best]))
            best = i;
    return best;
}

/* Huffman's method, on counts that `flattening` evens out. Returns the longest code's size. */
static int choose_sizes(const size_t counts[SYMBOLS], int flattening, struct code codes[SYMBOLS])
{
    size_t weights[SYMBOLS];
    int tree_of[SYMBOLS], longest = 0;
    for (int i = 0; i < SYMBOLS; i++) {
        weights[i] = counts[i] > 0 ? (counts[i] >> flattening) + 1 : 0;
        tree_of[i] = i;
        codes[i] = (struct code){0};
    }
    for (;;) {
        const int a = lightest_tree(weights, -1), b = lightest_tree(weights, a);
        if (b < 0)
            return longest;
        weights[a] += weights[b];
        weights[b] = 0;
        for (int i = 0; i < SYMBOLS; i++) {
            if (tree_of[i] == a || tree_of[i] == b) {
                tree_of[i] = a;
                longest = max_int(longest, ++codes[i].size);
            }
        }
    }
}

/* Huffman codes are written from their highest bit. */
static struct code huffman_code(uint32_t value, int size)
{
    struct code code = {0, size};
    for (int i = 0; i < size; i++)
        code.bits = code.bits << 1 | (value >> i & 1);
    return code;
}

static void choose_codes(const size_t token_counts[TOKENS], struct code codes[SYMBOLS])
{
    size_t counts[SYMBOLS] = {0};
    struct code extra;
    for (int token = 0; token < TOKENS; token++)
        counts[symbol_of(token, &extra)] += token_counts[token];
    for (int flattening = 0; choose_sizes(counts, flattening, codes) > LONGEST_CODE;)
        flattening += 2;

    uint32_t next = 0;
    for (int size = 1; size <= LONGEST_CODE; size++, next *= 2)
        for (int i = 0; i < SYMBOLS; i++)
            if (codes[i].size == size)
                codes[i] = huffman_code(next++, size);
}

/* Section 3.2.7, in its plainest form: each code's size is itself coded in four bits. */
static void put_header(struct bit_writer *writer, const struct code codes[SYMBOLS])
{
    put(writer, (struct code){0x0178, 16});       /* zlib: deflate, fastest. */
    put(writer, (struct code){1 | 2 << 1, 3});    /* The last block, with codes of its own. */
    put(writer, (struct code){SYMBOLS - 257, 5}); /* Every symbol, */
    put(writer, (struct code){2 - 1, 5});         /* two distances, */
    put(writer, (struct code){19 - 4, 4});        /* and all 19 ways to state a size, */
    for (int i = 0; i < 19; i++)
        put(writer, (struct code){i < 3 ? 0 : 4, 3}); /* of which the three repeats go unused. */
    for (int i = 0; i < SYMBOLS + 2; i++)
        put(writer, huffman_code(i < SYMBOLS ? (uint32_t)codes[i].size : 1, 4));
}

static uint8_t *put_stream(const uint16_t *tokens, size_t count, uint8_t *out)
{
    size_t token_counts[TOKENS] = {0};
    for (size_t i = 0; i < count; i++)
        token_counts[tokens[i]]++;
    struct code codes[SYMBOLS], token_codes[TOKENS];
    choose_codes(token_counts, codes);
    for (int token = 0; token < TOKENS; token++) {
        struct code extra;
        const struct code code = codes[symbol_of(token, &extra)];
        const int distance_size = token > END_OF_BLOCK; /* Distance 1 is the one bit 0. */
        token_codes[token] = (struct code){code.bits | extra.bits << code.size,
                                           code.size + extra.size + distance_size};
    }

    struct bit_writer writer = {.next = out};
    put_header(&writer, codes);
    for (size_t i = 0; i < count; i++)
        put(&writer, token_codes[tokens[i]]);
    return writer.next + (writer.pending.size > 0);
}

uint8_t *run_deflate(struct bytes plain, size_t *size)
{
    uint16_t *tokens = malloc(sizeof *tokens * (plain.size + 2));
    if (!tokens)
        return NULL;
    const size_t count = (size_t)(tokenize(plain, tokens) - tokens);
    uint8_t *packed = malloc(count * TOKEN_BYTES + FRAMING_BYTES);
    if (packed) {
        uint8_t *end = put_stream(tokens, count, packed);
        store_be32(end, libdeflate_adler32(1, plain.data, plain.size));
        *size = (size_t)(end - packed) + 4;
    }
    free(tokens);
    return packed;
}
