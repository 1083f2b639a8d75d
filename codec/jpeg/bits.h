/* Entropy-coded data on the host: its markers, its stuffing and its codes (T.81 B.1.1, F.2.2). */
#pragma once

#include <endian.h>
#include <string.h>

#include "codec/jpeg/huffman.h"
#include "image/buffer.h"

enum {
    PEEK_BITS = 57,
    CODE_BITS = 10,
    /* More bytes than one coded block can have, plus those that a reader loads ahead. */
    BLOCK_READ_BYTES = 320
};

/* Moves `rest` past a marker, and returns its code; or -1 if anything else comes next. */
int take_marker(struct bytes *rest);

/*
 * Moves data without its stuffing from `rest` to `clean`, and returns how many bytes it wrote.
 * They are fewer than `room` only if a marker, or the file's end, comes next.
 */
size_t take_unstuffed(struct bytes *rest, uint8_t *clean, size_t room);

/* Appends the bytes with a 0 after each 0xFF. */
bool append_stuffed(struct bytes rest, struct buffer *out, struct error *error);

/*
 * A position in unstuffed data. Each code's lookup must wait for the length of the one before,
 * which sets the decoder's speed. `ahead` has the next bits ready, so that no load from the data
 * adds to that wait.
 */
struct cursor {
    const uint8_t *clean;
    size_t position; /* In bits. */
    uint64_t ahead;  /* At least the next CODE_BITS of data, at its top. */
};

/* At least the next PEEK_BITS of data, at the top of the result. */
static inline uint64_t peek(const struct cursor *cursor)
{
    uint64_t bytes;
    memcpy(&bytes, cursor->clean + cursor->position / 8, sizeof bytes);
    return be64toh(bytes) << cursor->position % 8;
}

static inline struct cursor cursor_at(const uint8_t *clean, size_t position)
{
    struct cursor cursor = {clean, position, 0};
    cursor.ahead = peek(&cursor);
    return cursor;
}

/*
 * Advances by `count` bits. `window` holds the data at the cursor: those bits, and CODE_BITS more.
 */
static inline void skip_bits(struct cursor *cursor, uint64_t window, size_t count)
{
    cursor->position += count;
    cursor->ahead = window << count;
}

/* Reads `count` bits, at most PEEK_BITS - CODE_BITS. */
static inline uint64_t take_bits(struct cursor *cursor, unsigned count)
{
    const uint64_t window = peek(cursor);
    skip_bits(cursor, window, count);
    return window >> 1 >> (63 - count);
}

struct code_table {
    struct huffman_table table;
    struct huffman_code lookup[1 << CODE_BITS]; /* For the codes of up to CODE_BITS. */
};

/* False if the table is not sound. */
bool code_table_init(struct code_table *table, const struct huffman_spec *spec, bool is_dc);

/* A code, and the value that follows it. */
struct symbol {
    unsigned length; /* Of both, in bits. 0 if the table has no such code. */
    unsigned zeros, size;
    int value;
};

static inline struct symbol take_symbol(struct cursor *cursor, const struct code_table *table)
{
    struct huffman_code code = table->lookup[cursor->ahead >> (64 - CODE_BITS)];
    if (__builtin_expect(code.length == 0, 0))
        code = huffman_search(&table->table, (uint32_t)(peek(cursor) >> 48));
    const unsigned size = code.symbol & 15;
    const unsigned length = code.length + size;
    const int value = huffman_value((uint32_t)take_bits(cursor, length), size);
    return (struct symbol){length, (unsigned)code.symbol >> 4, size, value};
}

/* Whether an AC symbol says that no more coefficients follow in its block. */
static inline bool symbol_ends_block(struct symbol symbol)
{
    return symbol.size == 0 && symbol.zeros != 15;
}
