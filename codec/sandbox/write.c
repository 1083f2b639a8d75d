#include "codec/sandbox/write.h"

#include <math.h>

#include "codec/sandbox/call.h"

struct write_call {
    struct call base;
    struct buffer *out;
    size_t max_size;
};

static bool collect_file(struct call *base)
{
    const struct write_call *call = (const struct write_call *)base;
    struct buffer *out = call->out;
    size_t size;
    if (!call_receive(base, &size, sizeof size))
        return false;
    if (size > call->max_size || !buffer_reserve(out, size, base->error))
        return call_dismiss(base);
    if (!call_receive(base, out->data, size))
        return false;
    out->size = size;
    return true;
}

static bool list_input(const struct encoding *encoding, struct call *call)
{
    struct metadata *metadata = &call->order.write.metadata;
    const size_t count = (size_t)encoding->frame_count;
    size_t tag_count = 0;
    while (metadata_tag(metadata, tag_count))
        tag_count++;
    struct frame *frames = pool_alloc(encoding->pool, count * sizeof *frames, encoding->error);
    struct bytes *parts =
        pool_alloc(encoding->pool, (1 + tag_count + count) * sizeof *parts, encoding->error);
    if (!frames || !parts)
        return false;

    call->input = parts;
    parts[call->part_count++] = (struct bytes){(const uint8_t *)frames, count * sizeof *frames};
    for (size_t i = 0; i < tag_count; i++)
        parts[call->part_count++] = *metadata_tag(metadata, i);
    for (size_t i = 0; i < count; i++) {
        const struct image image = encoding->frames[i];
        frames[i] = encoding->timing[i];
        frames[i].shape = image_shape(image);
        parts[call->part_count++] = (struct bytes){image.pixels, image_bytes(image)};
    }
    return true;
}

bool confined_encode(const struct encoder *encoder, const struct encoding *encoding,
                     const struct needs *needs)
{
    const struct format *format = encoding->options.format;
    struct write_order order = {.format = format_index(format),
                                .options = encoding->options,
                                .metadata = encoding->metadata,
                                .frame_count = encoding->frame_count,
                                .plays = encoding->plays};
    order.options.format = NULL; /* A helper is not to learn where the daemon's memory lies. */
    while (format->encoders[order.encoder] != encoder)
        order.encoder++;

    struct write_call call = {.base = {.order = {.kind = ORDER_ENCODE, .write = order},
                                       .format = format,
                                       .heap = needs->heap,
                                       .allowed_ms = INFINITY,
                                       .deadline = encoding->deadline,
                                       .error = encoding->error,
                                       .collect = collect_file},
                              .out = encoding->out,
                              .max_size = 2 * needs->file};
    if (!list_input(encoding, &call.base))
        return false;
    struct metadata *sent = &call.base.order.write.metadata;
    for (size_t i = 0; metadata_tag(sent, i); i++)
        metadata_tag(sent, i)->data = NULL;
    return call_helper(&call.base);
}
