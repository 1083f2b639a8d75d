/* Numbers and signatures in a file's bytes. Loads and stores check no bounds. */
#pragma once

#include <string.h>

#include "image/buffer.h"
#include "image/portable.h"

/* A string literal without its final NUL. */
#define LITERAL(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static inline uint32_t load_be16(const uint8_t *at)
{
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t load_be32(const uint8_t *at)
{
    return load_be16(at) << 16 | load_be16(at + 2);
}

static inline uint32_t load_le16(const uint8_t *at)
{
    return (uint32_t)at[1] << 8 | at[0];
}

static inline uint32_t load_le32(const uint8_t *at)
{
    return load_le16(at + 2) << 16 | load_le16(at);
}

static inline void store_be32(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> (24 - 8 * i));
}

static inline void store_le32(uint8_t *at, uint32_t value)
{
    store_be32(at, __builtin_bswap32(value));
}

/* Empty unless all of the range lies inside `whole`. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.data + offset, size};
}

static inline struct bytes bytes_from(struct bytes whole, uint64_t offset)
{
    return bytes_slice(whole, offset, whole.size - offset);
}

/* Takes up to `size` bytes off `rest`, copies them unless `to` is NULL, and says how many. */
static inline size_t bytes_take(struct bytes *rest, void *to, size_t size)
{
    const size_t count = min_size(size, rest->size);
    if (to && count > 0)
        memcpy(to, rest->data, count);
    *rest = bytes_from(*rest, count);
    return count;
}

static inline bool bytes_match(struct bytes whole, uint64_t offset, struct bytes part)
{
    const struct bytes there = bytes_slice(whole, offset, part.size);
    return there.data && memcmp(there.data, part.data, part.size) == 0;
}

/* Whether a four-character code is one of `types`, which are written without gaps. */
static inline bool type_in(const void *type, const char *types)
{
    for (; *types; types += 4)
        if (memcmp(type, types, 4) == 0)
            return true;
    return false;
}

/* What follows `prefix`, or nothing if `whole` starts otherwise. */
static inline struct bytes bytes_after(struct bytes whole, struct bytes prefix)
{
    return bytes_match(whole, 0, prefix) ? bytes_from(whole, prefix.size) : (struct bytes){0};
}
