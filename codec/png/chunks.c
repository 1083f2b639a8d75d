#include "codec/png/chunks.h"

#include <libdeflate.h>

#include "image/portable.h"

bool chunk_next(struct bytes *rest, struct chunk *chunk)
{
    if (rest->size < 8)
        return false;
    const size_t size = load_be32(rest->data);
    chunk->type = rest->data + 4;
    chunk->content = (struct bytes){rest->data + 8, min_size(size, rest->size - 8)};
    chunk->whole = size + PNG_CHUNK_OVERHEAD <= rest->size;
    *rest = bytes_from(*rest, size + PNG_CHUNK_OVERHEAD);
    return !chunk_is(*chunk, "IEND");
}

bool chunk_is(struct chunk chunk, const char *type)
{
    return memcmp(chunk.type, type, 4) == 0;
}

bool chunk_is_frame_control(struct chunk chunk)
{
    return chunk_is(chunk, "fcTL") && chunk.content.size == PNG_FCTL_BYTES;
}

bool chunk_is_sound(struct chunk chunk)
{
    return chunk.whole && libdeflate_crc32(0, chunk.type, 4 + chunk.content.size) ==
                              load_be32(chunk.content.data + chunk.content.size);
}

struct bytes chunk_before_pixels(struct bytes file, const char *type)
{
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk) && !chunk_is(chunk, "IDAT");)
        if (chunk_is(chunk, type) && chunk_is_sound(chunk))
            return chunk.content;
    return (struct bytes){0};
}

bool chunk_append(struct buffer *out, const char *type, struct bytes prefix, struct bytes content,
                  struct error *error)
{
    const size_t size = prefix.size + content.size, start = out->size;
    uint8_t number[4];
    store_be32(number, (uint32_t)size);
    if (!buffer_append(out, number, 4, error) || !buffer_append(out, type, 4, error) ||
        !buffer_append(out, prefix.data, prefix.size, error) ||
        !buffer_append(out, content.data, content.size, error))
        return false;
    store_be32(number, libdeflate_crc32(0, out->data + start + 4, 4 + size));
    return buffer_append(out, number, 4, error);
}
