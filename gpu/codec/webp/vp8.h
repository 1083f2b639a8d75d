/* The terms of a VP8 key frame (RFC 6386), which is what a lossy WebP file holds. */
#pragma once

#include <stdalign.h>

#include "image/portable.h"

/* Marks constant data that the host and kernels read alike. */
#ifdef __CUDA_ARCH__
#define TABLE static __device__ const
#else
#define TABLE static const
#endif

/* A macroblock of 16x16 pixels has blocks of 4x4 samples: 16 of luma, then 4 each of U and V. */
enum {
    LUMA_BLOCKS = 16,
    PIXEL_BLOCKS = 24,
    Y2_BLOCK = 24, /* The luma blocks' DC coefficients, unless the macroblock is split. */
    BLOCKS = 25,
};

/* Only the luma blocks of a split macroblock have all ten modes. */
enum mode {
    MODE_DC,
    MODE_TRUE_MOTION,
    MODE_VERTICAL,
    MODE_HORIZONTAL,
    MODE_LEFT_DOWN,
    MODE_RIGHT_DOWN,
    MODE_VERTICAL_RIGHT,
    MODE_VERTICAL_LEFT,
    MODE_HORIZONTAL_DOWN,
    MODE_HORIZONTAL_UP,
    BLOCK_MODES,
    WHOLE_MODES = MODE_LEFT_DOWN,
};

enum block_type {
    TYPE_LUMA_AC,
    TYPE_Y2,
    TYPE_CHROMA,
    TYPE_LUMA,
    BLOCK_TYPES
};

/* A node is a branch of a tree whose probability the frame's header sets. */
enum {
    BANDS = 8,
    CONTEXTS = 3,
    TOKEN_TREES = BLOCK_TYPES * BANDS * CONTEXTS,
    TOKEN_TREE_NODES = 11,
    TOKEN_NODES = TOKEN_TREES * TOKEN_TREE_NODES,
    SEGMENT_NODE = TOKEN_NODES, /* The first of three. */
    SKIP_NODE = SEGMENT_NODE + 3,
    NODES
};

enum partition {
    PARTITION_MODES,
    PARTITION_TOKENS,
    PARTITIONS
};

enum {
    SEGMENTS = 4,
    QUANTIZER_INDICES = 128,
    MAX_MODE_PARTITION_BYTES = (1 << 19) - 1,
};

/* Where the coefficient at a position of the coding order lies in its block. */
PORTABLE int zigzag_place(int position)
{
    return (int)(0xFEB7ADC963258410 >> 4 * position & 15);
}

PORTABLE int zigzag_position(int place)
{
    return (int)(0xFEA9DB83C7426510 >> 4 * place & 15);
}

/* `context` is the level before, up to 2; at the start, how many neighbours have any level. */
PORTABLE int token_tree(int type, int position, int context)
{
    const int band = (int)(0x7666666665463210 >> 4 * position & 15);
    return (type * BANDS + band) * CONTEXTS + context;
}

/* Columns and rows of blocks are numbered through the planes: 4 of luma, 2 of U, 2 of V, and Y2. */
enum {
    PIXEL_LINES = 8,
    Y2_LINE = 8,
    LINES = 9
};

PORTABLE int block_column(int block)
{
    return block < LUMA_BLOCKS ? block % 4 : block / 4 * 2 - 4 + block % 2;
}

PORTABLE int block_row(int block)
{
    return block < LUMA_BLOCKS ? block / 4 : block / 2 - 4;
}

PORTABLE int block_at(int column, int row)
{
    return row < 4 ? 4 * row + column : 2 * row + 8 + column % 2;
}

PORTABLE int plane_of_line(int line)
{
    return max_int(line / 2 - 1, 0);
}

PORTABLE int first_line(int plane)
{
    return plane == 0 ? 0 : 2 + 2 * plane;
}

PORTABLE int last_line(int plane)
{
    return 3 + 2 * plane;
}
