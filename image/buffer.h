/* Runs of bytes: borrowed, or owned and growing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "image/error.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* All zero is an empty buffer. `data` comes from malloc(). */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

/* Makes room for `extra` more bytes, which may move `data`. */
bool buffer_reserve(struct buffer *buffer, size_t extra, struct error *error);
bool buffer_append(struct buffer *buffer, const void *data, size_t size, struct error *error);
/* Moves the bytes into a new buffer that has no room to spare, and leaves the old one empty. */
struct buffer buffer_take_trimmed(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
