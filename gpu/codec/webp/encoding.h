/* All that the encoder's kernels know of one image, and what each leaves for the next. */
#pragma once

#include "gpu/codec/webp/vp8.h"
#include "image/image.h"

enum {
    OCTAVE = 32,        /* Logarithms count this many for a factor of two. */
    COSTED_LEVELS = 20, /* Higher levels cost about what the last of these does. */
    PARTS = 32,         /* Of a macroblock's syntax: see put_part(). */
    CHUNK_DECISIONS = 1024,
};

struct masking {
    uint32_t shown; /* A bit for each block that is inside the image, and not transparent. */
    uint16_t luma_activity, chroma_activity; /* The means of block_activity(). */
};

/* A macroblock's input. Blocks that are not shown are all 0. */
struct source {
    alignas(16) uint8_t blocks[PIXEL_BLOCKS][16];
    struct masking masking;
};

/* What a macroblock needs of the one above it, or to its left. */
struct border {
    alignas(4) uint8_t pixels[4 * PIXEL_LINES];
    uint8_t modes[4];
    uint8_t has_levels[LINES];
};

enum {
    BORDER_WORDS = sizeof(struct border) / 4
};

/* A macroblock as it will be coded. */
struct macroblock {
    alignas(16) int16_t levels[BLOCKS][16]; /* In coding order. */
    uint8_t lengths[BLOCKS];                /* Up to the last level that is not 0. */
    uint8_t contexts[BLOCKS];
    uint8_t modes[5][5]; /* The first row and column are the neighbours'. */
    uint8_t chroma_mode;
    uint8_t segment;
    bool split; /* Each luma block has a mode of its own, and there is no Y2 block. */
};

struct token_costs {
    /* With the sign, and with the branch that says the block goes on. */
    float levels[COSTED_LEVELS];
    float end;          /* Infinite after a 0. */
    float empty, start; /* Take the place of `end`, and add to `levels`, at the start. */
};

/* The squared error, in luma steps, that a 1024th of a bit is worth. */
#define BIT_SCORE (0.0684f / 1024)

/* As scores, except for the blocks' modes, which are in 1024ths of a bit. */
struct costs {
    alignas(16) struct token_costs tokens[TOKEN_TREES];
    uint16_t block_modes[BLOCK_MODES][BLOCK_MODES][BLOCK_MODES]; /* Above, left, own. */
    float luma_modes[WHOLE_MODES]; /* Less the cost of saying that the macroblock is split. */
    float chroma_modes[WHOLE_MODES];
};

/* Errors at lower frequencies show more. */
enum {
    WEIGHT_GROUPS = 4
};

PORTABLE int weight_group(int position)
{
    return (position > 0) + (position > 2) + (position > 5);
}

/* Each pair is for the DC coefficient and for the others. */
struct quantizer {
    alignas(16) int steps[2];
    float reciprocals[2];
    float weights[WEIGHT_GROUPS]; /* Of an error of one step, before it is squared. */
    float weighted_reciprocals[WEIGHT_GROUPS];
};

struct segment {
    struct quantizer luma, y2, chroma;
    int index;
    int filter_level;
};

/* How often each node took each branch. */
struct tally {
    uint32_t branches[NODES][2];
};

/* Starts as zeros. */
struct frame_counts {
    uint32_t activity, votes; /* For a weighted mean over the macroblocks. */
    uint32_t next_row;
    struct tally sampled;
    struct tally coded;
};

struct frame_plan {
    uint8_t probabilities[NODES];
    uint32_t first_decisions[PARTITIONS]; /* Multiples of CHUNK_DECISIONS. */
    uint32_t decision_counts[PARTITIONS];
    uint32_t sizes[PARTITIONS];
    bool overflowed;
};

/* A run of decisions that one thread codes. */
struct chunk {
    uint32_t start, end;
    uint32_t bit;  /* Of the partition, at which it starts. */
    uint8_t range; /* The coder's as it starts, before normalising. */
    uint8_t least_range, most_range;
    /* By the first range modulo 128: the bits written, times 256, plus the last range. */
    uint32_t outcomes[128];
};

struct webp_encoding {
    struct image image;
    int across, down, macroblock_count;
    int sample_count; /* Macroblocks that are coded on trial, to learn what tokens cost. */
    struct segment segments[SEGMENTS];
    int y2_deltas[2], chroma_deltas[2], luma_dc_delta; /* To the quantiser index. */

    size_t scratch_size;
    struct image alpha; /* Gets that channel alone, if there is one, for the host to code. */
    struct frame_counts *counts;
    struct frame_plan *plan;
    struct costs *costs;
    uint16_t *decisions;
    uint32_t decision_room;

    struct source *sources;
    uint64_t *borders; /* BORDER_WORDS for each macroblock, for post_word(). */
    struct macroblock *macroblocks;
    uint16_t *part_starts;        /* PARTS for each macroblock, from its first decision. */
    uint32_t *starts[PARTITIONS]; /* Each macroblock's count of decisions, and then its first. */

    /* These take the place of the group above. */
    struct chunk *chunks;
    uint32_t *words[PARTITIONS]; /* The top bit comes first. */
    uint32_t byte_rooms[PARTITIONS];

    /*
     * The partitions' bytes, one after the other. The first `near_size` go straight to the host,
     * and the rest to `far`, which is indexed from the start too.
     */
    uint8_t *near;
    size_t near_size; /* A multiple of 16. */
    uint8_t *far;
    uint32_t *sizes; /* On the host, for each partition. They are 0 if the frame did not fit. */
};

/* Fills in all but `near`, `near_size` and `sizes`. With no `scratch`, it only gives the sizes. */
struct webp_encoding webp_encoding_for(struct image image, int quality, void *scratch);
