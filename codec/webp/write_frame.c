/* The chunks around a VP8 frame (RFC 9649), and the frame's first bytes (RFC 6386, section 9.1). */
#include "codec/webp/write.h"

#include <string.h>
#include <webp/mux_types.h>

enum {
    CHUNK_HEADER_BYTES = 8,
    RIFF_HEADER_BYTES = CHUNK_HEADER_BYTES + 4,
    EXTENDED_HEADER_BYTES = 10,
    FRAME_HEADER_BYTES = 10,
    LOSSLESS_HEADER_BYTES = 5,
    ALPHA_IS_LOSSLESS = 1,
    FRAME_IS_SHOWN = 0x10,
    FRAME_START_CODE = 0x2A019D,
    /* Covers the headers and the padding of all the chunks. */
    CONTAINER_BYTES = 64,
};

/* These three need the room to be reserved. */
static void put_bytes(struct buffer *out, const void *data, size_t size)
{
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

static void put_little_endian(struct buffer *out, size_t value, int bytes)
{
    for (int i = 0; i < bytes; i++)
        out->data[out->size++] = (uint8_t)(value >> 8 * i);
}

static void begin_chunk(struct buffer *out, const char *name, size_t size)
{
    put_little_endian(out, 0, (int)(out->size % 2));
    put_bytes(out, name, 4);
    put_little_endian(out, size, 4);
}

/* An alpha chunk holds a lossless image, less its header, whose green is the alpha. */
static struct encoding alpha_encoding(const struct encoding *encoding, const struct image *alpha)
{
    struct encoding lossless = *encoding;
    lossless.options.lossless = true;
    lossless.frames = alpha;
    lossless.metadata = (struct metadata){0};
    return lossless;
}

struct needs webp_container_needs(const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    const struct image alpha = image_at(NULL, (struct shape){image.width, image.height, 1});
    const struct encoding lossless = alpha_encoding(encoding, &alpha);
    struct needs needs = {0};
    if (channels_have_alpha(image.channels))
        encoder_takes(&webp_encoder, &lossless, &needs);
    needs.heap += needs.file;
    return needs;
}

static bool is_opaque(struct image alpha)
{
    uint8_t common = UINT8_MAX;
    for (int y = 0; y < alpha.height && common == UINT8_MAX; y++) {
        const uint8_t *row = image_row(alpha, y);
        for (int x = 0; x < alpha.width; x++)
            common &= row[x];
    }
    return common == UINT8_MAX;
}

static void put_alpha(struct buffer *out, struct image image, const struct buffer *lossless_file)
{
    begin_chunk(out, "VP8X", EXTENDED_HEADER_BYTES);
    put_little_endian(out, ALPHA_FLAG, 4);
    put_little_endian(out, (size_t)image.width - 1, 3);
    put_little_endian(out, (size_t)image.height - 1, 3);

    const size_t start = RIFF_HEADER_BYTES + CHUNK_HEADER_BYTES + LOSSLESS_HEADER_BYTES;
    begin_chunk(out, "ALPH", 1 + lossless_file->size - start);
    put_little_endian(out, ALPHA_IS_LOSSLESS, 1);
    put_bytes(out, lossless_file->data + start, lossless_file->size - start);
}

bool webp_begin_file(const struct encoding *encoding, struct image alpha, size_t mode_bytes,
                     size_t token_bytes)
{
    struct buffer *out = encoding->out, alpha_file = {0};
    struct encoding lossless = alpha_encoding(encoding, &alpha);
    lossless.out = &alpha_file;
    const bool has_alpha = alpha.pixels && !is_opaque(alpha);
    const size_t frame_bytes = FRAME_HEADER_BYTES + mode_bytes + token_bytes;
    const bool ok =
        (!has_alpha || encoder_start(&webp_encoder, &lossless) == VERDICT_DONE) &&
        buffer_reserve(out, CONTAINER_BYTES + alpha_file.size + frame_bytes, encoding->error);
    if (ok) {
        const struct image image = encoding->frames[0];
        begin_chunk(out, "RIFF", 0);
        put_bytes(out, "WEBP", 4);
        if (has_alpha)
            put_alpha(out, image, &alpha_file);
        begin_chunk(out, "VP8 ", frame_bytes);
        put_little_endian(out, mode_bytes << 5 | FRAME_IS_SHOWN, 3);
        put_little_endian(out, FRAME_START_CODE, 3);
        put_little_endian(out, (size_t)image.width, 2);
        put_little_endian(out, (size_t)image.height, 2);
    }
    buffer_free(&alpha_file);
    return ok;
}

bool webp_end_file(const struct encoding *encoding)
{
    struct buffer *out = encoding->out;
    put_little_endian(out, 0, (int)(out->size % 2));
    begin_chunk(&(struct buffer){.data = out->data}, "RIFF", out->size - CHUNK_HEADER_BYTES);
    return webp_add_metadata(encoding);
}
