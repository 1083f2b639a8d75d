/*
 * STEP_MEDIAN, STEP_ERODE and STEP_DILATE.
 *
 * These treat every sample alike, so a row is bytes whose neighbours lie `channels` apart. Bytes
 * are compared two at a time, as the high halves of 16-bit values whose low halves do not matter.
 */
#include "gpu/kernels/tile.cuh"

enum {
    LINE_TILE_ROWS = TALL_STACK * STACK_WARPS,
    HISTOGRAM_THREADS = 64
};

DEVICE uint32_t even_bytes(uint32_t word)
{
    return word << 8;
}

DEVICE uint32_t join_bytes(uint32_t even, uint32_t odd)
{
    return __byte_perm(even, odd, 0x7351);
}

template <enum step_kind KIND> DEVICE uint32_t extreme(uint32_t a, uint32_t b)
{
    return KIND == STEP_ERODE ? __vminu2(a, b) : __vmaxu2(a, b);
}

DEVICE void order(uint32_t *low, uint32_t *high)
{
    const uint32_t least = __vminu2(*low, *high);
    *high = __vmaxu2(*low, *high);
    *low = least;
}

struct ordered {
    uint32_t low, middle, high;
};

DEVICE struct ordered order_three(uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t low = __vminu2(__vminu2(a, b), c), high = __vmaxu2(__vmaxu2(a, b), c);
    return {low, a + b + c - low - high, high};
}

/* Orders each row by itself, so that the compiler can share that between outputs. */
DEVICE uint32_t median_of_nine(const uint32_t *values)
{
    struct ordered rows[3];
    UNROLLED
    for (int i = 0; i < 3; i++)
        rows[i] = order_three(values[3 * i], values[3 * i + 1], values[3 * i + 2]);
    return order_three(order_three(rows[0].low, rows[1].low, rows[2].low).high,
                       order_three(rows[0].middle, rows[1].middle, rows[2].middle).middle,
                       order_three(rows[0].high, rows[1].high, rows[2].high).low)
        .middle;
}

/*
 * Among just over half of the values, neither the least nor the greatest can be the median. So drop
 * those two and take one more in, until one value is left.
 */
template <int COUNT> DEVICE uint32_t median_of(uint32_t *values)
{
    const int last = COUNT / 2 + 1;
    UNROLLED
    for (int first = 0; first < last - 1; first++) {
        if (first > 0)
            values[last] = values[last + first];
        const int half = (last - first + 1) / 2;
        UNROLLED
        for (int i = 0; i < half; i++)
            order(&values[first + i], &values[last - i]);
        UNROLLED
        for (int i = 1; i <= (last - first) / 2; i++) {
            order(&values[first], &values[first + i]);
            order(&values[last - i], &values[last]);
        }
    }
    return values[last - 1];
}

/* Row by row, so that the compiler can share a row's result between outputs. */
template <enum step_kind KIND, int SIDE> DEVICE uint32_t extreme_of(uint32_t *values)
{
    UNROLLED
    for (int row = 0; row < SIDE * SIDE; row += SIDE) {
        UNROLLED
        for (int i = 1; i < SIDE; i++)
            values[row] = extreme<KIND>(values[row], values[row + i]);
        if (row > 0)
            values[0] = extreme<KIND>(values[0], values[row]);
    }
    return values[0];
}

template <enum step_kind KIND, int SIDE> DEVICE uint32_t rank_of(uint32_t *values)
{
    if constexpr (KIND != STEP_MEDIAN)
        return extreme_of<KIND, SIDE>(values);
    else if constexpr (SIDE == 3)
        return median_of_nine(values);
    else
        return median_of<SIDE * SIDE>(values);
}

/* For a radius so small that the whole square fits in registers. */
template <enum step_kind KIND, int RADIUS, int STACK>
KERNEL(TILE_THREADS)
square_kernel(struct image source, struct image target)
{
    follow_previous_kernel();
    const int side = 2 * RADIUS + 1;
    const struct tile tile =
        stack_tile_load<STACK, RADIUS>(source, tile_left(STACK_TILE_BYTES), BORDER_REPEAT);

    uint32_t words[STACK];
    UNROLLED
    for (int i = 0; i < STACK; i++) {
        uint32_t even[side * side], odd[side * side];
        UNROLLED
        for (int k = 0; k < side * side; k++) {
            odd[k] = word_at(tile_row(tile, i + k / side - RADIUS),
                             (k % side - RADIUS) * source.channels);
            even[k] = even_bytes(odd[k]);
        }
        words[i] = join_bytes(rank_of<KIND, side>(even), rank_of<KIND, side>(odd));
    }
    stack_store<STACK>(target, words);
}

PORTABLE int line_margin(int radius_across, int channels)
{
    return (int)align_up(radius_across * channels + 1, sizeof(uint4));
}

/* The extreme along a line: one of the radii is 0. */
template <enum step_kind KIND>
KERNEL(TILE_THREADS)
line_kernel(struct image source, struct image target, int across, int down)
{
    extern __shared__ uint4 shared[];
    follow_previous_kernel();
    const int margin = line_margin(across, source.channels);
    const int left = tile_left(STACK_TILE_BYTES);
    const int top = tile_top(LINE_TILE_ROWS);
    const struct tile tile = {(uint32_t *)shared, STACK_TILE_BYTES + 2 * margin,
                              LINE_TILE_ROWS + 2 * down};
    tile_load(tile, source, left - margin, top - down, across, BORDER_REPEAT);

    const int spacing = down ? tile.pitch : source.channels;
    const int first = margin + 4 * (int)threadIdx.x - across * source.channels;
    uint32_t even[TALL_STACK], odd[TALL_STACK];
    UNROLLED
    for (int i = 0; i < TALL_STACK; i++)
        even[i] = odd[i] = KIND == STEP_ERODE ? UINT32_MAX : 0;
#pragma unroll 1
    for (int k = 0; k <= 2 * (across + down); k++) {
        UNROLLED
        for (int i = 0; i < TALL_STACK; i++) {
            const uint32_t word =
                word_at(tile_row(tile, (int)threadIdx.y * TALL_STACK + i), first + k * spacing);
            odd[i] = extreme<KIND>(odd[i], word);
            even[i] = extreme<KIND>(even[i], even_bytes(word));
        }
    }

    uint32_t words[TALL_STACK];
    UNROLLED
    for (int i = 0; i < TALL_STACK; i++)
        words[i] = join_bytes(even[i], odd[i]);
    stack_store<TALL_STACK>(target, words);
}

/* A thread's histogram of its window: 16-bit counts, in its own bank of shared memory. */
struct sliding_median {
    uint32_t (*pairs)[HISTOGRAM_THREADS];
    int median;
    int below; /* How many samples are less than it. */
};

DEVICE int count_of(const struct sliding_median *window, int level)
{
    return (int)(window->pairs[level / 2][threadIdx.x] >> 16 * (level % 2) & 0xffff);
}

/* Adds or removes a row of the window. An atomic add, unlike +=, does not stall the thread. */
DEVICE void count_row(struct sliding_median *window, struct image source, int x, int y, int channel,
                      int radius, int change)
{
    const uint8_t *row = image_row(source, clamp_int(y, 0, source.height - 1)) + channel;
#pragma unroll 4
    for (int column = x - radius; column <= x + radius; column++) {
        const int level = row[clamp_int(column, 0, source.width - 1) * source.channels];
        atomicAdd(&window->pairs[level / 2][threadIdx.x], (uint32_t)change << 16 * (level % 2));
        window->below += level < window->median ? change : 0;
    }
}

/* Huang's method: a thread slides down a column of samples, and moves the median step by step. */
KERNEL(HISTOGRAM_THREADS)
histogram_median_kernel(struct image source, struct image target, int radius, int rows)
{
    __shared__ uint32_t pairs[128][HISTOGRAM_THREADS];
    follow_previous_kernel();
    const int at = tile_left(HISTOGRAM_THREADS) + (int)threadIdx.x;
    const int top = tile_top(rows);
    if (at >= row_bytes(target))
        return;
    const int x = at / source.channels, channel = at % source.channels;
    const int rank = (2 * radius + 1) * (2 * radius + 1) / 2;

    struct sliding_median window = {pairs, 128, 0};
    for (int i = 0; i < 128; i++)
        pairs[i][threadIdx.x] = 0;
    for (int y = top - radius; y < top + radius; y++)
        count_row(&window, source, x, y, channel, radius, 1);

    for (int y = top; y < min_int(top + rows, target.height); y++) {
        count_row(&window, source, x, y + radius, channel, radius, 1);
        while (window.median > 0 && window.below > rank)
            window.below -= count_of(&window, --window.median);
        while (window.median < 255 && window.below + count_of(&window, window.median) <= rank)
            window.below += count_of(&window, window.median++);
        image_row(target, y)[at] = (uint8_t)window.median;
        count_row(&window, source, x, y - radius, channel, radius, -1);
    }
}

static void launch_histogram_median(const struct step *step, struct gpu_stream *stream)
{
    const struct image samples = as_samples(step->target);
    /* Enough rows to be worth filling the first window. */
    const int rows = max_int(32, 2 * step->radius);
    const dim3 grid = grid_of_tiles(samples.width, samples.height, HISTOGRAM_THREADS, rows);
    launch(histogram_median_kernel, {grid, HISTOGRAM_THREADS, 0, stream}, step->source,
           step->target, step->radius, rows);
}

template <enum step_kind KIND>
static void launch_line(struct image source, struct image target, int across, int down,
                        struct gpu_stream *stream)
{
    const size_t bytes = (size_t)(STACK_TILE_BYTES + 2 * line_margin(across, source.channels)) *
                         (LINE_TILE_ROWS + 2 * down);
    launch(line_kernel<KIND>,
           {stack_grid(target, TALL_STACK), dim3(WARP, STACK_WARPS), bytes, stream}, source, target,
           across, down);
}

template <enum step_kind KIND, int RADIUS>
static void launch_square(const struct step *step, struct gpu_stream *stream)
{
    launch_stacks(square_kernel<KIND, RADIUS, SHORT_STACK>, square_kernel<KIND, RADIUS, TALL_STACK>,
                  step, stream);
}

static void launch_median(const struct step *step, struct gpu_stream *stream)
{
    if (step->radius == 1) {
        launch_square<STEP_MEDIAN, 1>(step, stream);
    } else if (step->radius == 2) {
        /* Its outputs share nothing, so a tall stack would only be more code. */
        launch(square_kernel<STEP_MEDIAN, 2, SHORT_STACK>,
               {stack_grid(step->target, SHORT_STACK), dim3(WARP, STACK_WARPS), 0, stream},
               step->source, step->target);
    } else {
        launch_histogram_median(step, stream);
    }
}

template <enum step_kind KIND>
static void launch_extreme(const struct step *step, struct gpu_stream *stream)
{
    if (step->radius == 1) {
        launch_square<KIND, 1>(step, stream);
    } else if (step->radius == 2) {
        launch_square<KIND, 2>(step, stream);
    } else if (step->radius == 3) {
        launch_square<KIND, 3>(step, stream);
    } else {
        const struct image middle = image_at(step->scratch, image_shape(step->source));
        launch_line<KIND>(step->source, middle, step->radius, 0, stream);
        launch_line<KIND>(middle, step->target, 0, step->radius, stream);
    }
}

void launch_rank(const struct step *step, struct gpu_stream *stream)
{
    if (step->kind == STEP_MEDIAN)
        launch_median(step, stream);
    else if (step->kind == STEP_ERODE)
        launch_extreme<STEP_ERODE>(step, stream);
    else
        launch_extreme<STEP_DILATE>(step, stream);
}
