/* What a thread of the npy kernel does. Each makes 16 bytes, so that the bus gets long writes. */
#pragma once

#include <stdalign.h>

#include "codec/npy/elements.h"

enum {
    CHUNK_WORDS = 4,
    CHUNK_THREADS = 128
};

struct chunk {
    alignas(16) uint32_t words[CHUNK_WORDS];
};

struct npy_encoding {
    struct tensor tensor;
    struct image image;
    uint32_t chunks;
    /*
     * The first `near_chunks` go to the host's memory, and the rest to the same index on the card.
     */
    uint32_t near_chunks;
    struct chunk *near, *far;
};

/* An element's index along each of the tensor's three axes. */
struct place_in_tensor {
    uint32_t outer, middle, inner;
};

/* Past the tensor's end, the last chunk holds zeros. */
PORTABLE uint32_t element_at_place(const struct npy_encoding *encoding, struct place_in_tensor at)
{
    const struct tensor *tensor = &encoding->tensor;
    const int x = (int)(tensor->planar ? at.inner : at.middle);
    const int y = (int)(tensor->planar ? at.middle : at.outer);
    const int channel = (int)(tensor->planar ? at.outer : at.inner);
    if (y >= encoding->image.height || channel >= tensor_channel_count(tensor))
        return 0;
    return tensor_element_at(tensor, encoding->image, x, y, channel);
}

/* codec_can_encode() keeps the count of elements within 32 bits. */
PORTABLE void write_chunk(const struct npy_encoding *encoding, uint32_t index)
{
    const struct tensor *tensor = &encoding->tensor;
    const struct image image = encoding->image;
    const uint32_t inners = (uint32_t)(tensor->planar ? image.width : tensor_channel_count(tensor));
    const uint32_t middles = (uint32_t)(tensor->planar ? image.height : image.width);
    const int bits = 8 * tensor_element_bytes(tensor);
    const uint32_t first = index * (uint32_t)(32 * CHUNK_WORDS / bits);
    struct place_in_tensor at = {first / inners / middles, first / inners % middles,
                                 first % inners};

    struct chunk chunk = {{0}};
    UNROLLED
    for (int i = 0; i < CHUNK_WORDS; i++) {
        for (int shift = 0; shift < 32; shift += bits) {
            chunk.words[i] |= element_at_place(encoding, at) << shift;
            at.inner = at.inner + 1 == inners ? 0 : at.inner + 1;
            at.middle += at.inner == 0;
            at.outer += at.middle == middles;
            at.middle = at.middle == middles ? 0 : at.middle;
        }
    }
    (index < encoding->near_chunks ? encoding->near : encoding->far)[index] = chunk;
}
