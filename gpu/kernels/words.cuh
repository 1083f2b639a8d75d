/* A thread's piece of a row as 32-bit words, moved with the widest accesses that fit. */
#pragma once

#include "gpu/intrinsics.h"
#include "gpu/kernels/launch.cuh"

DEVICE int byte_of(const uint32_t *words, int index)
{
    return word_byte(words[index / 4], index % 4);
}

template <int COUNT> DEVICE void pack_words(const int *samples, uint32_t *words)
{
    UNROLLED
    for (int i = 0; i < COUNT; i++)
        words[i] = pack_clamped(samples + 4 * i);
}

/* Words that move in one access: as many as divide COUNT, up to four. */
template <int COUNT> struct alignas(COUNT % 4 == 0 ? 16 : COUNT % 2 == 0 ? 8 : 4) packet {
    enum {
        WORDS = COUNT % 4 == 0 ? 4 : COUNT % 2 == 0 ? 2 : 1
    };
    uint32_t words[WORDS];
};

DEVICE int row_bytes(struct image image)
{
    return image.width * image.channels;
}

template <int COUNT> DEVICE bool suits_packets(const uint8_t *address)
{
    return (uintptr_t)address % sizeof(packet<COUNT>) == 0;
}

/* Whether the `size` bytes from `at` on include any of the first `length`. */
DEVICE bool overlaps(int at, int size, int length)
{
    return (unsigned)(at + size - 1) < (unsigned)(length + size - 1);
}

/* Reads from byte `at` of row y. Bytes beyond either end of the row come out as anything. */
template <int COUNT> DEVICE void load_words(struct image image, int at, int y, uint32_t *words)
{
    const uint8_t *row = image_row(image, y);
    if (suits_packets<COUNT>(row + at)) {
        UNROLLED
        for (int i = 0; i < COUNT; i += packet<COUNT>::WORDS) {
            packet<COUNT> loaded = {};
            if (overlaps(at + 4 * i, sizeof loaded, row_bytes(image)))
                loaded = *(const packet<COUNT> *)(row + at + 4 * i);
            UNROLLED
            for (int k = 0; k < packet<COUNT>::WORDS; k++)
                words[i + k] = loaded.words[k];
        }
        return;
    }

    const int skew = (int)((uintptr_t)(row + at) % 4);
    const uint32_t *from = (const uint32_t *)(row + at - skew);
    uint32_t aligned[COUNT + 1];
    UNROLLED
    for (int i = 0; i <= COUNT; i++)
        aligned[i] = overlaps(at - skew + 4 * i, 4, row_bytes(image)) ? from[i] : 0;
    UNROLLED
    for (int i = 0; i < COUNT; i++)
        words[i] = __funnelshift_r(aligned[i], aligned[i + 1], 8 * skew);
}

/* Writes from byte `at` of row y, which is aligned for packets. The last may end in the padding. */
template <int COUNT>
DEVICE void store_words(struct image image, int at, int y, const uint32_t *words)
{
    UNROLLED
    for (int i = 0; i < COUNT; i += packet<COUNT>::WORDS) {
        packet<COUNT> stored;
        UNROLLED
        for (int k = 0; k < packet<COUNT>::WORDS; k++)
            stored.words[k] = words[i + k];
        if (at + 4 * i < row_bytes(image))
            *(packet<COUNT> *)(image_row(image, y) + at + 4 * i) = stored;
    }
}

/* For a rectangle within a larger image: writes nothing beyond either end of the row. */
template <int COUNT>
DEVICE void store_words_within(struct image image, int at, int y, const uint32_t *words)
{
    const int size = sizeof(packet<COUNT>);
    uint8_t *to = image_row(image, y) + at;
    const bool aligned = suits_packets<COUNT>(to);
    if (aligned && at >= 0 && at + 4 * COUNT <= row_bytes(image))
        return store_words<COUNT>(image, at, y, words);

    UNROLLED
    for (int first = 0; first < 4 * COUNT; first += size) {
        if (aligned && at + first >= 0 && at + first + size <= row_bytes(image)) {
            store_words<size / 4>(image, at + first, y, words + first / 4);
        } else if (overlaps(at + first, size, row_bytes(image))) {
            UNROLLED
            for (int i = first; i < first + size; i++)
                if (overlaps(at + i, 1, row_bytes(image)))
                    to[i] = (uint8_t)(words[i / 4] >> 8 * (i % 4));
        }
    }
}
