#include "image/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "image/portable.h"

bool buffer_reserve(struct buffer *buffer, size_t extra, struct error *error)
{
    if (extra <= buffer->capacity - buffer->size)
        return true;
    if (extra > PTRDIFF_MAX - buffer->size)
        return error_no_memory(error);

    const size_t capacity = max_size(buffer->size + extra, buffer->capacity * 2);
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data)
        return error_no_memory(error);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool buffer_append(struct buffer *buffer, const void *data, size_t size, struct error *error)
{
    if (size == 0)
        return true;
    if (!buffer_reserve(buffer, size, error))
        return false;
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

struct buffer buffer_take_trimmed(struct buffer *buffer)
{
    const struct buffer old = *buffer;
    *buffer = (struct buffer){0};
    uint8_t *data = old.size > 0 ? realloc(old.data, old.size) : NULL;
    return data ? (struct buffer){data, old.size, old.size} : old;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
