/* A block's copy, in shared memory, of its part of the source and the pixels around it. */
#pragma once

#include "gpu/kernels/words.cuh"
#include "ops/pixel/pixel.h"

enum border {
    BORDER_REFLECT,
    BORDER_REPEAT
};

struct tile {
    uint32_t *words; /* Aligned to 16 bytes. */
    int pitch;       /* Bytes in a row: a multiple of 16. */
    int rows;
};

/* For kernels in which a thread makes one word in each of several rows. */
enum {
    STACK = 8, /* Those rows. */
    STACK_WARPS = 4,
    STACK_THREADS = STACK_WARPS * WARP,
    STACK_TILE_BYTES = 4 * WARP,
    STACK_TILE_ROWS = STACK_WARPS * STACK,
    MARGIN = 16 /* Bytes on each side of such a tile, for a small window. */
};

DEVICE int border_index(enum border border, int index, int length)
{
    return border == BORDER_REFLECT ? reflect(index, length) : clamp_int(index, 0, length - 1);
}

/* Puts right the `radius` pixels beyond each side of the source, where the tile holds them. */
DEVICE void tile_mend_sides(struct tile tile, struct image source, int first_byte, int top,
                            int radius, enum border border)
{
    const int threads = (int)(blockDim.x * blockDim.y);
    for (int i = thread_in_block(); i < tile.rows * 2 * radius; i += threads) {
        const int row = i / (2 * radius);
        const int beyond = i % (2 * radius) - radius;
        const int x = beyond < 0 ? beyond : source.width + beyond;
        const uint8_t *from = image_row(source, border_index(border, top + row, source.height)) +
                              border_index(border, x, source.width) * source.channels;
#pragma unroll 1
        for (int c = 0; c < source.channels; c++) {
            const int at = x * source.channels + c - first_byte;
            if (at >= 0 && at < tile.pitch)
                ((uint8_t *)tile.words)[row * tile.pitch + at] = from[c];
        }
    }
}

/* The whole block calls this. It ends with a barrier. */
DEVICE void tile_load(struct tile tile, struct image source, int first_byte, int top, int radius,
                      enum border border)
{
    const unsigned per_row = tile.pitch / sizeof(uint4);
    for (unsigned i = thread_in_block(); i < per_row * tile.rows; i += blockDim.x * blockDim.y) {
        const int y = border_index(border, top + (int)(i / per_row), source.height);
        uint32_t words[4];
        load_words<4>(source, first_byte + (int)(i % per_row * sizeof(uint4)), y, words);
        ((uint4 *)tile.words)[i] = make_uint4(words[0], words[1], words[2], words[3]);
    }
    __syncthreads();

    if (first_byte < 0 || first_byte + tile.pitch > row_bytes(source)) {
        tile_mend_sides(tile, source, first_byte, top, radius, border);
        __syncthreads();
    }
}

DEVICE const uint32_t *tile_row(struct tile tile, int row)
{
    return tile.words + row * (tile.pitch / 4);
}

/* The four bytes from `at` on, which may be negative. Reads the word after them too. */
DEVICE uint32_t word_at(const uint32_t *words, int at)
{
    return __funnelshift_r(words[at >> 2], words[(at >> 2) + 1], 8 * (at & 3));
}

/* A block's tile with margins for RADIUS, which every thread of the block must ask for. */
template <int RADIUS>
DEVICE struct tile stack_tile_load(struct image source, int left, int top, enum border border)
{
    enum {
        PITCH = STACK_TILE_BYTES + 2 * MARGIN,
        ROWS = STACK_TILE_ROWS + 2 * RADIUS
    };
    __shared__ __align__(16) uint32_t words[ROWS * PITCH / 4];
    struct tile tile = {words, PITCH, ROWS};
    tile_load(tile, source, left - MARGIN, top - RADIUS, RADIUS, border);
    /* Row 0 begins at the thread's own first word. */
    tile.words += ((threadIdx.y * STACK + RADIUS) * PITCH + MARGIN) / 4 + threadIdx.x;
    return tile;
}

/* Stores the thread's stack, in the tile at left, top. */
DEVICE void stack_store(struct image target, int left, int top, const uint32_t *words)
{
    const int at = left + 4 * (int)threadIdx.x;
    const int y = top + (int)threadIdx.y * STACK;
    UNROLLED
    for (int i = 0; i < STACK; i++)
        if (y + i < target.height)
            store_words<1>(target, at, y + i, &words[i]);
}

static inline dim3 stack_grid(struct image target)
{
    return grid_of_tiles(target.width * target.channels, target.height, STACK_TILE_BYTES,
                         STACK_TILE_ROWS);
}
