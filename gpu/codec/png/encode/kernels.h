/*
 * The encoder's kernels, in their order. For each: what a thread block does, the memory that its
 * threads share, and how many blocks and threads there are.
 */
#pragma once

#include "gpu/codec/png/encode/plan.h"
#include "gpu/codec/png/encode/search.h"
#include "gpu/codec/png/encode/strips.h"

#define PNG_ENCODER_KERNELS(RUN, encoding)                                                         \
    RUN(sample_row, struct row_sample, SAMPLED_ROWS, ROW_THREADS)                                  \
    RUN(filter_row, struct row_filter, (encoding)->image.height, ROW_THREADS)                      \
    RUN(link_places, struct hash_table, link_blocks(encoding), LINK_THREADS)                       \
    RUN(search_matches, struct unshared, search_blocks(encoding), SEARCH_THREADS)                  \
    RUN(count_strip, struct png_strip, (encoding)->strip_count, PNG_STRIP_THREADS)                 \
    RUN(plan_block, struct planner, (encoding)->strip_count, CODE_THREADS)                         \
    RUN(write_strip, struct png_strip, (encoding)->strip_count, PNG_STRIP_THREADS)                 \
    RUN(send_stream, struct unshared, SEND_BLOCKS, SEND_THREADS)
