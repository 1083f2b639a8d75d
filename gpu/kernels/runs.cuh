/*
 * Kernels in which a thread takes a run of neighbours in a row: pixels with any channels or, where
 * all samples are treated alike, bytes.
 */
#pragma once

#include "gpu/kernels/words.cuh"
#include "ops/pixel/pixel.h"

enum {
    RUN = 8,       /* Pixels. */
    BYTE_RUN = 16, /* Bytes. */
    RUN_ROWS = 8,  /* A block has a warp for each. */
    RUN_THREADS = RUN_ROWS * WARP
};

/*
 * How many pixels to the left of the target its runs begin. That aligns the stores in a rectangle
 * within a larger image, and is 0 for any other.
 */
static inline int target_lead(struct image target)
{
    for (int lead = 0; lead < ROW_ALIGNMENT; lead++)
        if (((uintptr_t)target.pixels - lead * target.channels) % ROW_ALIGNMENT == 0)
            return lead;
    return 0;
}

/* Queues a kernel that finds its run of `length` with run_place(). */
static inline void launch_runs(void (*kernel)(struct step, int lead), const struct step *step,
                               int length, cudaStream_t stream)
{
    const struct image target = step->target;
    const int lead = target_lead(target);
    const dim3 grid = grid_of_tiles(lead + target.width, target.height, WARP * length, RUN_ROWS);
    kernel<<<grid, dim3(WARP, RUN_ROWS), 0, stream>>>(*step, lead);
}

DEVICE bool run_place(struct image target, int lead, int length, int *x, int *y)
{
    *x = tile_left(WARP * length) + (int)threadIdx.x * length - lead;
    *y = tile_top(RUN_ROWS) + (int)threadIdx.y;
    return *x < target.width && *y < target.height;
}

template <int CHANNELS> DEVICE void load_run_as(struct image image, int x, int y, struct pixel *run)
{
    uint32_t words[RUN * CHANNELS / 4];
    load_words<RUN * CHANNELS / 4>(image, x * CHANNELS, y, words);
    UNROLLED
    for (int i = 0; i < RUN; i++) {
        const int at = i * CHANNELS;
        run[i].red = byte_of(words, at);
        run[i].green = byte_of(words, CHANNELS < 3 ? at : at + 1);
        run[i].blue = byte_of(words, CHANNELS < 3 ? at : at + 2);
        run[i].alpha = channels_have_alpha(CHANNELS) ? byte_of(words, at + CHANNELS - 1) : 255;
    }
}

template <int CHANNELS, bool WITHIN = false>
DEVICE void store_run_as(struct image image, int x, int y, const struct pixel *run)
{
    int samples[RUN * CHANNELS];
    UNROLLED
    for (int i = 0; i < RUN; i++) {
        const int ordered[4] = {run[i].red, CHANNELS == 2 ? run[i].alpha : run[i].green,
                                run[i].blue, run[i].alpha};
        UNROLLED
        for (int c = 0; c < CHANNELS; c++)
            samples[i * CHANNELS + c] = ordered[c];
    }

    uint32_t words[RUN * CHANNELS / 4];
    UNROLLED
    for (int i = 0; i < RUN * CHANNELS / 4; i++)
        words[i] = pack_clamped(samples + 4 * i);
    if (WITHIN)
        store_words_within<RUN * CHANNELS / 4>(image, x * CHANNELS, y, words);
    else
        store_words<RUN * CHANNELS / 4>(image, x * CHANNELS, y, words);
}

/* Branching once a run costs little, and saves a kernel for each pair of channel counts. */
DEVICE void load_run(struct image image, int x, int y, struct pixel *run)
{
    if (image.channels == 3)
        load_run_as<3>(image, x, y, run);
    else if (image.channels == 1)
        load_run_as<1>(image, x, y, run);
    else if (image.channels == 4)
        load_run_as<4>(image, x, y, run);
    else
        load_run_as<2>(image, x, y, run);
}

template <bool WITHIN = false>
DEVICE void store_run(struct image image, int x, int y, const struct pixel *run)
{
    if (image.channels == 3)
        store_run_as<3, WITHIN>(image, x, y, run);
    else if (image.channels == 1)
        store_run_as<1, WITHIN>(image, x, y, run);
    else if (image.channels == 4)
        store_run_as<4, WITHIN>(image, x, y, run);
    else
        store_run_as<2, WITHIN>(image, x, y, run);
}

/* A pixel as one word, for shared memory. */
DEVICE uint32_t pixel_pack(struct pixel pixel)
{
    const int samples[4] = {pixel.red, pixel.green, pixel.blue, pixel.alpha};
    return pack_clamped(samples);
}

DEVICE struct pixel pixel_unpack(uint32_t word)
{
    return {byte_of(&word, 0), byte_of(&word, 1), byte_of(&word, 2), byte_of(&word, 3)};
}
