/* The two kernels that make the kept blocks from pixels, with a thread for each block. */
#pragma once

#include "gpu/codec/block.h"
#include "gpu/codec/jpeg/fitted/encoding.h"
#include "gpu/codec/jpeg/strip.h"

PORTABLE struct magnitudes magnitudes_of(const int16_t *coefficients)
{
    struct magnitudes magnitudes = {{0}};
    UNROLLED
    for (int place = 1; place < 64; place++) {
        UNROLLED
        for (int shift = 0; shift <= MAX_FITTED_SHIFT; shift++)
            if (abs(coefficients[place]) >= 1 << shift)
                magnitudes.at_least[shift] |= (uint64_t)1 << place;
    }
    return magnitudes;
}

/* Moves `count` blocks out of shared memory, to their places from `first` on. */
PORTABLE void keep_blocks(const struct kept_blocks *kept, int16_t (*blocks)[66], int first,
                          int count)
{
    EACH_THREAD (thread, STRIP_BLOCKS) {
        if (thread < count)
            kept->magnitudes[first + thread] = magnitudes_of(blocks[thread]);
        for (int i = thread; i < 64 * count; i += STRIP_BLOCKS)
            kept->coefficients[first + i / 64][i % 64] = blocks[i / 64][i % 64];
    }
}

PORTABLE void transform_strip(struct strip *strip, const struct transforming *job, int index)
{
    const struct jpeg_encoding *encoding = &job->strips;
    EACH_THREAD (thread, STRIP_BLOCKS)
        strip_clear(strip, encoding, index, thread);
    EACH_THREAD (thread, STRIP_BLOCKS)
        strip_sample(strip, encoding, index, thread);
    EACH_THREAD (thread, STRIP_BLOCKS)
        transform_samples(strip, encoding, index, thread);
    /* A strip's first MCU is the last of the strip before. */
    const int slots = encoding->grid.slots;
    keep_blocks(&job->kept, &strip->blocks[slots], (strip_first_mcu(encoding, index) + 1) * slots,
                (strip_mcu_count(encoding, index) - 1) * slots);
}

struct adapted_strip {
    struct adaptive_tables tables[3];
    int16_t blocks[STRIP_BLOCKS][66]; /* As in a `struct strip`. */
};

PORTABLE int adapted_strips(const struct adapting *job)
{
    return divide_up(job->kept.grid.blocks, STRIP_BLOCKS);
}

PORTABLE void adapt_strip(struct adapted_strip *strip, const struct adapting *job, int index)
{
    const struct grid *grid = &job->kept.grid;
    const int first = index * STRIP_BLOCKS;
    const int count = min_int(grid->blocks - first, STRIP_BLOCKS);
    EACH_THREAD (thread, STRIP_BLOCKS)
        copy_share(strip->tables, job->tables, sizeof strip->tables, thread, STRIP_BLOCKS);
    EACH_THREAD (thread, STRIP_BLOCKS) {
        if (thread >= count)
            continue;
        const struct block_place place = block_place_of(grid, first + thread);
        adaptive_quantize(&strip->tables[place.component], job->image, place.x, place.y,
                          strip->blocks[thread]);
    }
    keep_blocks(&job->kept, strip->blocks, first, count);
}
