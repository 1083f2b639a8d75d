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

enum {
    TILE_THREADS = 128, /* In a block that has a tile, unless it says otherwise. */
    LOADS_AT_ONCE = 3
};

DEVICE uint32_t *tile_row(struct tile tile, int row)
{
    return tile.words + row * (tile.pitch / 4);
}

DEVICE int border_index(enum border border, int index, int length)
{
    return border == BORDER_REFLECT ? reflect(index, length) : clamp_int(index, 0, length - 1);
}

/* Fills in the `radius` pixels left and right of the source by the border rule, if in the tile. */
template <int THREADS>
DEVICE void tile_mend_sides(struct tile tile, struct image source, int first_byte, int top,
                            int radius, enum border border)
{
    for (int i = thread_in_block(); i < tile.rows * 2 * radius; i += THREADS) {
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

/* Fills every `step`-th row of a 16-byte column of the tile. */
DEVICE void tile_load_column(struct tile tile, struct image source, int at, int top, int column,
                             int first_row, int step, enum border border)
{
    const auto place = [&](int row) { return (packet<4> *)tile_row(tile, row) + column; };
    const auto y_of = [&](int row) { return border_index(border, top + row, source.height); };

    if (!suits_packets<4>(source.pixels + at)) {
#pragma unroll 1
        for (int row = first_row; row < tile.rows; row += step) {
            packet<4> loaded;
            load_words<4>(source, at, y_of(row), loaded.words);
            *place(row) = loaded;
        }
        return;
    }

#pragma unroll 1
    for (int row = first_row; row < tile.rows; row += LOADS_AT_ONCE * step) {
        packet<4> loaded[LOADS_AT_ONCE];
        UNROLLED
        for (int i = 0; i < LOADS_AT_ONCE; i++) {
            const int y = y_of(min_int(row + i * step, tile.rows - 1));
            loaded[i] = *(const packet<4> *)(image_row(source, y) + at);
        }
        UNROLLED
        for (int i = 0; i < LOADS_AT_ONCE; i++)
            if (row + i * step < tile.rows)
                *place(row + i * step) = loaded[i];
    }
}

/* The whole block calls this. It ends with a barrier. */
template <int THREADS = TILE_THREADS>
DEVICE void tile_load(struct tile tile, struct image source, int first_byte, int top, int radius,
                      enum border border)
{
    const unsigned columns = tile.pitch / sizeof(packet<4>);
    const int step = (int)(THREADS / columns);
    const int row = (int)(thread_in_block() / columns), column = (int)(thread_in_block() % columns);
    const int at = first_byte + column * (int)sizeof(packet<4>);
    if (row < step && overlaps(at, sizeof(packet<4>), row_bytes(source)))
        tile_load_column(tile, source, at, top, column, row, step, border);
    __syncthreads();

    if (first_byte < 0 || first_byte + tile.pitch > row_bytes(source)) {
        tile_mend_sides<THREADS>(tile, source, first_byte, top, radius, border);
        __syncthreads();
    }
}

/* The four bytes from `at` on, which may be negative. Reads the word after them too. */
DEVICE uint32_t word_at(const uint32_t *words, int at)
{
    return __funnelshift_r(words[at >> 2], words[(at >> 2) + 1], 8 * (at & 3));
}

/* For kernels in which a thread makes a stack: one word in each of several rows. */
enum {
    TALL_STACK = 8,
    SHORT_STACK = 2,
    STACK_WARPS = TILE_THREADS / WARP,
    STACK_TILE_BYTES = 4 * WARP,
    MARGIN = 16 /* Bytes on each side of their tile, for a small window. */
};

static inline bool is_small(struct image image)
{
    return shape_bytes(image_shape(image)) < 1 << 20;
}

static inline dim3 stack_grid(struct image target, int stack)
{
    return grid_of_tiles(as_samples(target).width, target.height, STACK_TILE_BYTES,
                         stack * STACK_WARPS);
}

/*
 * Queues one of a kernel's two instances, with the source, the target and `rest`. Tall stacks share
 * more of their work, but leave most of a card idle on a small image.
 */
template <typename Kernel, typename... Rest>
static void launch_stacks(Kernel *with_short, Kernel *with_tall, const struct step *step,
                          struct gpu_stream *stream, Rest... rest)
{
    const bool tall = !is_small(step->target);
    Kernel *kernel = tall ? with_tall : with_short;
    const dim3 grid = stack_grid(step->target, tall ? TALL_STACK : SHORT_STACK);
    launch(kernel, {grid, dim3(WARP, STACK_WARPS), 0, stream}, step->source, step->target, rest...);
}

/* The whole block calls this. Row 0 of the result begins at the thread's own first word. */
template <int STACK, int RADIUS, int WARPS = STACK_WARPS>
DEVICE struct tile stack_tile_load(struct image source, int left, enum border border)
{
    enum {
        PITCH = STACK_TILE_BYTES + 2 * MARGIN,
        ROWS = STACK * WARPS + 2 * RADIUS
    };
    __shared__ __align__(16) uint32_t words[ROWS * PITCH / 4];
    struct tile tile = {words, PITCH, ROWS};
    tile_load<WARPS * WARP>(tile, source, left - MARGIN, tile_top(STACK * WARPS) - RADIUS, RADIUS,
                            border);
    tile.words += ((threadIdx.y * STACK + RADIUS) * PITCH + MARGIN) / 4 + threadIdx.x;
    return tile;
}

template <int STACK> DEVICE void stack_store(struct image target, const uint32_t *words)
{
    const int at = tile_left(STACK_TILE_BYTES) + 4 * (int)threadIdx.x;
    const int y = tile_top(STACK * STACK_WARPS) + (int)threadIdx.y * STACK;
    const int rows = at < row_bytes(target) ? target.height - y : 0;
    uint8_t *to = image_row(target, y) + at;
    UNROLLED
    for (int i = 0; i < STACK; i++, to += target.stride)
        if (i < rows)
            *(uint32_t *)to = words[i];
}
