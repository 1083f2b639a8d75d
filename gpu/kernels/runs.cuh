/*
 * For kernels in which a thread takes a run of neighbours in a row. A run holds pixels, packed in a
 * word each whatever their channels. Where all samples are treated alike, it holds bytes instead.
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

static_assert(RUN_THREADS == 256, "tables and histograms take a thread for each level");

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

/* Queues a kernel that gives each thread a run of `length` in `rows` rows, by run_place(). */
static inline void launch_runs(void (*kernel)(struct step, int lead), const struct step *step,
                               int length, struct gpu_stream *stream, int rows = 1)
{
    const struct image target = step->target;
    const int lead = target_lead(target);
    const dim3 grid =
        grid_of_tiles(lead + target.width, target.height, WARP * length, RUN_ROWS * rows);
    launch(kernel, {grid, dim3(WARP, RUN_ROWS), 0, stream}, *step, lead);
}

DEVICE bool run_place(struct image target, int lead, int length, int *x, int *y, int rows = 1)
{
    *x = tile_left(WARP * length) + (int)threadIdx.x * length - lead;
    *y = (tile_top(RUN_ROWS) + (int)threadIdx.y) * rows;
    return *x < target.width && *y < target.height;
}

/* Pixel i of a row's words, packed. */
template <int CHANNELS> DEVICE uint32_t pixel_of_words(const uint32_t *words, int i)
{
    const int at = i * CHANNELS;
    const int order = CHANNELS < 3 ? 0x1000 : 0x3210;
    const uint32_t pixel =
        __byte_perm(words[at / 4], words[(at + CHANNELS - 1) / 4], order + 0x1111 * (at % 4));
    return channels_have_alpha(CHANNELS) ? pixel : pixel | 0xff000000;
}

/* Word i of a row of packed pixels. */
template <int CHANNELS> DEVICE uint32_t word_of_pixels(const uint32_t *pixels, int i)
{
    const uint32_t *first = pixels + 4 * i / CHANNELS;
    if (CHANNELS == 1)
        return __byte_perm(__byte_perm(first[0], first[1], 0x40),
                           __byte_perm(first[2], first[3], 0x40), 0x5410);
    if (CHANNELS == 2)
        return __byte_perm(first[0], first[1], 0x7430);
    if (CHANNELS == 3)
        return __byte_perm(first[0], first[1], i % 3 == 0 ? 0x4210 : i % 3 == 1 ? 0x5421 : 0x6542);
    return first[0];
}

template <int CHANNELS> DEVICE void load_run_as(struct image image, int x, int y, uint32_t *run)
{
    uint32_t words[RUN * CHANNELS / 4];
    load_words<RUN * CHANNELS / 4>(image, x * CHANNELS, y, words);
    UNROLLED
    for (int i = 0; i < RUN; i++)
        run[i] = pixel_of_words<CHANNELS>(words, i);
}

template <int CHANNELS, bool WITHIN = false>
DEVICE void store_run_as(struct image image, int x, int y, const uint32_t *run)
{
    uint32_t words[RUN * CHANNELS / 4];
    UNROLLED
    for (int i = 0; i < RUN * CHANNELS / 4; i++)
        words[i] = word_of_pixels<CHANNELS>(run, i);
    if (WITHIN)
        store_words_within<RUN * CHANNELS / 4>(image, x * CHANNELS, y, words);
    else
        store_words<RUN * CHANNELS / 4>(image, x * CHANNELS, y, words);
}

/* Branching once a run costs little, and saves a kernel for each pair of channel counts. */
DEVICE void load_run(struct image image, int x, int y, uint32_t *run)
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
DEVICE void store_run(struct image image, int x, int y, const uint32_t *run)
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
