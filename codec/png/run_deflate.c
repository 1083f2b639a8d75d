#include "codec/png/run_deflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "codec/binary.h"
#include "image/portable.h"

enum {
    WORD = sizeof(uint64_t),
    END_OF_BLOCK = 256,
    SYMBOLS = 286,
    LONGEST_CODE = 15,
    SHORTEST_MATCH = 3,
    LONGEST_MATCH = 258,
    /* A token is a byte, END_OF_BLOCK, or END_OF_BLOCK plus the length of a match. */
    TOKENS = END_OF_BLOCK + LONGEST_MATCH + 1,
    TOKEN_BYTES = 3, /* At most, once coded. */
    BLOCK_TOKENS = 1 << 17,
    FRAMING_BYTES = 200
};

struct code {
    uint64_t bits; /* In the order of encoding, lowest first. */
    unsigned size;
};

struct bit_writer {
    uint8_t *next;
    struct code pending;
};

static inline struct code join(struct code first, struct code second)
{
    return (struct code){first.bits | second.bits << first.size, first.size + second.size};
}

static inline void put(struct bit_writer *writer, struct code code)
{
    code = join(writer->pending, code);
    memcpy(writer->next, &(uint64_t){htole64(code.bits)}, WORD);
    writer->next += code.size / 8;
    writer->pending = (struct code){code.bits >> (code.size & ~7U), code.size % 8};
}

#define EACH_BYTE 0x0101010101010101U

static inline uint64_t load_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* How many of the next WORD bytes come before a run that is long enough for a match. */
static inline int bytes_before_run(const uint8_t *at)
{
    uint64_t differences = 0;
    for (int i = 1; i <= SHORTEST_MATCH; i++)
        differences |= load_word(at) ^ load_word(at + i);
    const uint64_t zeros = (differences - EACH_BYTE) & ~differences & EACH_BYTE << 7;
    return zeros ? __builtin_ctzll(zeros) / 8 : WORD;
}

/* It may stop short in the last WORD bytes. */
static const uint8_t *end_of_run(const uint8_t *at, const uint8_t *end)
{
    const uint64_t same = *at * EACH_BYTE;
    for (; end - at >= WORD; at += WORD)
        if (load_word(at) != same)
            return at + __builtin_ctzll(load_word(at) ^ same) / 8;
    return at;
}

/* Takes a block's bytes off `rest`, and returns the number of its tokens. */
static size_t tokenize(struct bytes *rest, uint16_t *restrict tokens)
{
    const uint8_t *at = rest->data, *end = at + rest->size;
    uint16_t *token = tokens;
    while (end - at >= 2 * WORD && token < tokens + BLOCK_TOKENS) {
        const int count = bytes_before_run(at);
        for (int i = 0; i < WORD; i++)
            token[i] = at[i];
        if (count == WORD) {
            token += WORD;
            at += WORD;
            continue;
        }
        const uint8_t *run_end = end_of_run(at + count, end);
        token += count + 1; /* With the run's first byte, which the matches repeat. */
        at += count + 1;
        while (run_end - at >= SHORTEST_MATCH && token < tokens + BLOCK_TOKENS) {
            const size_t length = min_size((size_t)(run_end - at), LONGEST_MATCH);
            *token++ = (uint16_t)(END_OF_BLOCK + length);
            at += length;
        }
    }
    while (at < end && end - at < 2 * WORD)
        *token++ = *at++;
    *token++ = END_OF_BLOCK;
    *rest = (struct bytes){at, (size_t)(end - at)};
    return (size_t)(token - tokens);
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
    return END_OF_BLOCK + 1 + 4 * (int)extra->size + (beyond >> extra->size);
}

struct node {
    size_t weight;
    int symbol;
    int parent;
    unsigned depth;
};

static int by_weight(const void *a, const void *b)
{
    const struct node *x = a, *y = b;
    return x->weight == y->weight ? x->symbol - y->symbol : x->weight < y->weight ? -1 : 1;
}

/*
 * Chooses Huffman code lengths, and returns the longest. A larger `flattening` evens the counts
 * out, which shortens it.
 */
static unsigned choose_sizes(const size_t counts[SYMBOLS], int flattening,
                             struct code codes[SYMBOLS])
{
    struct node nodes[2 * SYMBOLS] = {0};
    int leaves = 0;
    for (int i = 0; i < SYMBOLS; i++)
        if (counts[i] > 0)
            nodes[leaves++] = (struct node){.weight = (counts[i] >> flattening) + 1, .symbol = i};
    qsort(nodes, (size_t)leaves, sizeof *nodes, by_weight);

    /* The branches follow the leaves, and are made in order of weight too. */
    const int root = 2 * leaves - 2;
    for (int parent = leaves, leaf = 0, branch = leaves; parent <= root; parent++) {
        for (int i = 0; i < 2; i++) {
            const bool takes_leaf =
                leaf < leaves && (branch == parent || nodes[leaf].weight <= nodes[branch].weight);
            struct node *child = &nodes[takes_leaf ? leaf++ : branch++];
            child->parent = parent;
            nodes[parent].weight += child->weight;
        }
    }
    for (int i = root - 1; i >= 0; i--) {
        nodes[i].depth = nodes[nodes[i].parent].depth + 1;
        if (i < leaves)
            codes[nodes[i].symbol].size = nodes[i].depth;
    }
    return nodes[0].depth;
}

/* Huffman codes are written from their highest bit. */
static struct code huffman_code(uint32_t value, unsigned size)
{
    struct code code = {0, size};
    for (unsigned i = 0; i < size; i++)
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
    for (unsigned size = 1; size <= LONGEST_CODE; size++, next *= 2)
        for (int i = 0; i < SYMBOLS; i++)
            if (codes[i].size == size)
                codes[i] = huffman_code(next++, size);
}

/* Section 3.2.7, in its plainest form: each code's size is itself coded in four bits. */
static inline void put_header(struct bit_writer *writer, const struct code codes[SYMBOLS],
                              bool last)
{
    put(writer, (struct code){last | 2 << 1, 3}); /* A block with codes of its own: */
    put(writer, (struct code){SYMBOLS - 257, 5}); /* every symbol, */
    put(writer, (struct code){2 - 1, 5});         /* two distances, */
    put(writer, (struct code){19 - 4, 4});        /* and all 19 ways to state a size, */
    for (int i = 0; i < 19; i++)
        put(writer, (struct code){i < 3 ? 0 : 4, 3}); /* of which the three repeats go unused. */
    for (int i = 0; i < SYMBOLS + 2; i++)
        put(writer, huffman_code(i < SYMBOLS ? codes[i].size : 1, 4));
}

/* The writer is passed by value so that it can stay in registers. */
static struct bit_writer put_block(struct bit_writer writer, const uint16_t *tokens, size_t count,
                                   bool last)
{
    /* Two histograms take turns, so that counting equal tokens does not stall on one counter. */
    size_t counts[2][TOKENS] = {0};
    for (size_t i = 0; i < count; i++)
        counts[i % 2][tokens[i]]++;
    for (int token = 0; token < TOKENS; token++)
        counts[0][token] += counts[1][token];
    struct code codes[SYMBOLS] = {0}, token_codes[TOKENS];
    choose_codes(counts[0], codes);
    for (int token = 0; token < TOKENS; token++) {
        struct code extra;
        const struct code code = codes[symbol_of(token, &extra)];
        /* Every match has distance 1, whose code is a single 0 bit. */
        extra.size += token > END_OF_BLOCK;
        token_codes[token] = join(code, extra);
    }

    put_header(&writer, codes, last);
    if (count % 2)
        put(&writer, token_codes[tokens[0]]);
    for (size_t i = count % 2; i < count; i += 2)
        put(&writer, join(token_codes[tokens[i]], token_codes[tokens[i + 1]]));
    return writer;
}

uint8_t *run_deflate(struct bytes plain, size_t *size)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    uint16_t *tokens = malloc(sizeof *tokens * (BLOCK_TOKENS + 4 * WORD));
    struct buffer out = {0};
    struct error ignored;
    struct bit_writer writer = {0};
    bool ok = tokens && buffer_append(&out, zlib_header, sizeof zlib_header, &ignored);
    for (struct bytes rest = plain; ok && rest.size > 0;) {
        const size_t count = tokenize(&rest, tokens);
        ok = buffer_reserve(&out, count * TOKEN_BYTES + FRAMING_BYTES, &ignored);
        if (ok) {
            writer.next = out.data + out.size;
            writer = put_block(writer, tokens, count, rest.size == 0);
            out.size = (size_t)(writer.next - out.data);
        }
    }
    free(tokens);
    if (!ok) {
        buffer_free(&out);
        return NULL;
    }
    out.size += writer.pending.size > 0;
    store_be32(out.data + out.size, libdeflate_adler32(1, plain.data, plain.size));
    *size = out.size + 4;
    return out.data;
}
