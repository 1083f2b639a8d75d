/*
 * The decoder's kernels, in their order. For each: what a thread block does, the memory that its
 * threads share, and how many blocks and threads there are.
 */
#pragma once

#include "gpu/codec/png/decode/find.h"
#include "gpu/codec/png/decode/inflate.h"
#include "gpu/codec/png/decode/planes.h"

#define PNG_DECODER_KERNELS(RUN, decoding)                                                         \
    RUN(gather_stream, struct unshared, gather_blocks(decoding), GATHER_THREADS)                   \
    RUN(find_candidates, struct finder, (decoding)->tiles, TILE_THREADS)                           \
    RUN(check_candidates, struct checker, (decoding)->tiles, MAX_CANDIDATES)                       \
    RUN(guess_tile, struct guesser, (decoding)->tiles, TILE_THREADS)                               \
    RUN(chain_tiles, struct chain, 1, TILE_THREADS)                                                \
    RUN(write_cells, struct token_reader, (decoding)->tiles, TILE_THREADS)                         \
    RUN(resolve_section, struct batch, (decoding)->sections, BATCH_THREADS)                        \
    RUN(resolve_window, struct unshared, window_blocks(decoding), BATCH_THREADS)                   \
    RUN(split_row, struct adler, (decoding)->image.height, ROW_THREADS)                            \
    RUN(unfilter_band, struct wavefront, unfilter_blocks(decoding), unfilter_threads(decoding))    \
    RUN(join_row, struct palette, (decoding)->image.height, ROW_THREADS)
