/*
 * STEP_SOBEL and STEP_CANNY.
 *
 * Canny's hysteresis is a union-find over the weak pixels, so it takes the same three launches
 * however long an edge is: classify, join neighbours, and look each set up.
 */
#include "gpu/kernels/tile.cuh"
#include "ops/pixel/edges.h"

enum {
    /* Of classify_kernel(), whose outermost lanes only serve their neighbours. */
    CLASSIFY_WIDTH = STACK_TILE_BYTES - 8,
    WORD_ROWS = 4, /* Of the kernels in which a thread takes one word. */
    STRONG_SET = 0 /* The root of all weak pixels that reach a strong one. */
};

struct gradient {
    int dx, dy;
};

/* Adds the products of four samples and four signed weights. */
DEVICE int dot(uint32_t samples, uint32_t weights, int sum)
{
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(samples), "r"(weights), "r"(sum));
    return sum;
}

/* One row of a Sobel filter, centred on byte x. */
template <int APERTURE, int TAP(int, int)> DEVICE int filter_row(const uint32_t *row, int x)
{
    int sum = 0;
    UNROLLED
    for (int first = 0; first < APERTURE; first += 4) {
        uint32_t weights = 0;
        UNROLLED
        for (int k = first; k < first + 4; k++)
            weights |= k < APERTURE ? (uint32_t)(uint8_t)TAP(APERTURE, k) << 8 * (k - first) : 0;
        sum = dot(word_at(row, x - APERTURE / 2 + first), weights, sum);
    }
    return sum;
}

/* Once unrolled, neighbouring rows share their calls of filter_row(). */
template <int APERTURE> DEVICE struct gradient gradient_at(struct tile tile, int x, int y)
{
    int dx = 0, dy = 0;
    UNROLLED
    for (int k = 0; k < APERTURE; k++) {
        const uint32_t *row = tile_row(tile, y + k - APERTURE / 2);
        dx += sobel_smoothing(APERTURE, k) * filter_row<APERTURE, sobel_slope>(row, x);
        dy += sobel_slope(APERTURE, k) * filter_row<APERTURE, sobel_smoothing>(row, x);
    }
    return {canny_gradient(APERTURE, dx), canny_gradient(APERTURE, dy)};
}

KERNEL(TILE_THREADS) sobel_kernel(struct image source, struct image target)
{
    const int left = tile_left(STACK_TILE_BYTES);
    const int top = tile_top(STACK_TILE_ROWS);
    const struct tile tile = stack_tile_load<1>(source, left, top, BORDER_REFLECT);

    uint32_t words[STACK];
    UNROLLED
    for (int i = 0; i < STACK; i++) {
        int lengths[4];
        UNROLLED
        for (int x = 0; x < 4; x++) {
            const struct gradient gradient = gradient_at<3>(tile, x, i);
            lengths[x] = sobel_length(gradient.dx, gradient.dy);
        }
        words[i] = pack_clamped(lengths);
    }
    stack_store(target, left, top, words);
}

void launch_sobel(const struct step *step, cudaStream_t stream)
{
    sobel_kernel<<<stack_grid(step->target), dim3(WARP, STACK_WARPS), 0, stream>>>(step->source,
                                                                                   step->target);
}

struct hysteresis {
    struct image classes; /* Its rows are written in whole words, with CANNY_NONE past the end. */
    uint32_t *parents;    /* Of weak pixels only. A parent's number is never above its child's. */
};

/* Numbers begin after STRONG_SET. */
DEVICE uint32_t pixel_number(struct hysteresis state, int x, int y)
{
    return (uint32_t)y * state.classes.width + x + 1;
}

DEVICE uint32_t *parent_of(struct hysteresis state, uint32_t number)
{
    return &state.parents[number - 1];
}

DEVICE uint32_t *class_word(struct hysteresis state, int x, int y)
{
    return (uint32_t *)(image_row(state.classes, y) + x);
}

/* A thread's four pixels in one row. The magnitudes have one more on each side. */
struct slopes {
    int magnitudes[6];
    struct gradient gradients[4];
};

template <int APERTURE>
DEVICE struct slopes slopes_of_row(struct tile tile, int row, struct image source, bool l2, int x,
                                   int y)
{
    struct slopes slopes;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const struct gradient gradient = gradient_at<APERTURE>(tile, i, row);
        const bool inside =
            (unsigned)(x + i) < (unsigned)source.width && (unsigned)y < (unsigned)source.height;
        slopes.magnitudes[1 + i] = canny_magnitude(l2, gradient.dx, gradient.dy) & -(int)inside;
        slopes.gradients[i] = gradient;
    }
    slopes.magnitudes[0] = __shfl_up_sync(ALL_LANES, slopes.magnitudes[4], 1);
    slopes.magnitudes[5] = __shfl_down_sync(ALL_LANES, slopes.magnitudes[1], 1);
    return slopes;
}

/* `rows` are the one above, the pixel's own and the one below. */
DEVICE enum canny_class class_of(struct canny canny, const struct slopes *rows, int i)
{
    const int *above = rows[0].magnitudes + 1 + i;
    const int *own = rows[1].magnitudes + 1 + i;
    const int *below = rows[2].magnitudes + 1 + i;
    const enum canny_axis axis = canny_axis_of(rows[1].gradients[i].dx, rows[1].gradients[i].dy);
    int first = own[-1], second = own[1];
    if (axis == CANNY_DOWN)
        first = above[0], second = below[0];
    if (axis == CANNY_FALLING)
        first = above[-1], second = below[1];
    if (axis == CANNY_RISING)
        first = above[1], second = below[-1];
    return canny_classify(canny, axis, own[0], first, second);
}

/* Makes each weak pixel a set of its own. */
DEVICE uint32_t classify_word(struct canny canny, const struct slopes *rows,
                              struct hysteresis state, int x, int y)
{
    const int *own = rows[1].magnitudes;
    if (max_int(max_int(own[1], own[2]), max_int(own[3], own[4])) <= canny.low)
        return CANNY_NONE;

    const uint32_t number = pixel_number(state, x, y);
    uint32_t *parents = parent_of(state, number);
    int classes[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        classes[i] = class_of(canny, rows, i);
        if (classes[i] == CANNY_WEAK)
            parents[i] = number + i;
    }
    return pack_clamped(classes);
}

template <int APERTURE>
KERNEL(TILE_THREADS)
classify_kernel(struct image source, struct canny canny, struct hysteresis state)
{
    const int left = tile_left(CLASSIFY_WIDTH) - 4;
    const int top = tile_top(STACK_TILE_ROWS);
    const struct tile tile = stack_tile_load<APERTURE / 2 + 1>(source, left, top, BORDER_REPEAT);
    const int x = left + 4 * (int)threadIdx.x;
    const int first_y = top + (int)threadIdx.y * STACK;
    const bool stores = threadIdx.x > 0 && threadIdx.x < WARP - 1 && x < source.width;

    struct slopes rows[3] = {};
#pragma unroll(APERTURE == 3 ? STACK + 2 : 1)
    for (int row = -1; row <= STACK; row++) {
        rows[0] = rows[1];
        rows[1] = rows[2];
        rows[2] = slopes_of_row<APERTURE>(tile, row, source, canny.l2, x, first_y + row);
        const int y = first_y + row - 1;
        if (row > 0 && stores && y < source.height)
            *class_word(state, x, y) = classify_word(canny, rows, state, x, y);
    }
}

/*
 * Each step goes to a lower number, and halves the path behind it. Other threads may do the same at
 * any time: whatever they store is an ancestor too.
 */
DEVICE uint32_t find_root(struct hysteresis state, uint32_t number)
{
    volatile uint32_t *child = NULL;
    while (number != STRONG_SET) {
        volatile uint32_t *link = parent_of(state, number);
        const uint32_t parent = *link;
        if (parent == number)
            break;
        if (child)
            *child = parent;
        child = link;
        number = parent;
    }
    return number;
}

/* An attempt fails only if the higher root has just got a lower parent, so this ends. */
DEVICE void unite(struct hysteresis state, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(state, a);
        b = find_root(state, b);
        const uint32_t high = max(a, b);
        if (a == b || atomicCAS(parent_of(state, high), high, min(a, b)) == high)
            return;
    }
}

/* The classes of the pixels from x - 1 to x + 4, a byte each. */
DEVICE uint64_t classes_around(struct hysteresis state, int x, int y)
{
    if (y < 0 || y >= state.classes.height)
        return CANNY_NONE;
    const uint32_t *word = class_word(state, x, y);
    const uint64_t before = x > 0 ? word[-1] >> 24 : 0;
    const uint64_t after = x + 4 < state.classes.width ? word[1] : 0;
    return before | (uint64_t)word[0] << 8 | after << 40;
}

/* The lowest three bytes of each row are around the pixel. */
DEVICE void join_pixel(struct hysteresis state, uint32_t number, uint32_t above, uint32_t own,
                       uint32_t below)
{
    const uint32_t left = CANNY_WEAK, middle = CANNY_WEAK << 8, right = CANNY_WEAK << 16;
    const uint32_t up = number - state.classes.width;

    /* Later neighbours will join this pixel, and those that touch have joined each other. */
    uint32_t others[3] = {number, number, number};
    if ((above | own | below) & CANNY_STRONG * 0x010101)
        others[0] = STRONG_SET;
    if (above & middle) {
        others[1] = up;
    } else {
        others[1] = own & left ? number - 1 : above & left ? up - 1 : number;
        others[2] = above & right ? up + 1 : number;
    }
    UNROLLED
    for (int i = 0; i < 3; i++)
        if (others[i] != number)
            unite(state, number, others[i]);
}

KERNEL(WORD_ROWS *WARP) join_kernel(struct hysteresis state)
{
    const int x = tile_left(4 * WARP) + 4 * (int)threadIdx.x;
    const int y = tile_top(WORD_ROWS) + (int)threadIdx.y;
    if (x >= state.classes.width || y >= state.classes.height)
        return;
    uint32_t weak = *class_word(state, x, y) & CANNY_WEAK * 0x01010101;
    if (!weak)
        return;

    const uint64_t above = classes_around(state, x, y - 1);
    const uint64_t own = classes_around(state, x, y);
    const uint64_t below = classes_around(state, x, y + 1);
    for (; weak; weak &= weak - 1) {
        const int shift = __ffs((int)weak) - 1;
        join_pixel(state, pixel_number(state, x + shift / 8, y), (uint32_t)(above >> shift),
                   (uint32_t)(own >> shift), (uint32_t)(below >> shift));
    }
}

KERNEL(WORD_ROWS *WARP) resolve_kernel(struct hysteresis state, struct image target)
{
    const int x = tile_left(4 * WARP) + 4 * (int)threadIdx.x;
    const int y = tile_top(WORD_ROWS) + (int)threadIdx.y;
    if (x >= target.width || y >= target.height)
        return;
    const uint32_t classes = *class_word(state, x, y);
    uint32_t edges = (classes & CANNY_STRONG * 0x01010101) / CANNY_STRONG * 255;
    for (uint32_t weak = classes & CANNY_WEAK * 0x01010101; weak; weak &= weak - 1) {
        const int shift = __ffs((int)weak) - 1;
        if (find_root(state, pixel_number(state, x + shift / 8, y)) == STRONG_SET)
            edges |= 255U << shift;
    }
    store_words<1>(target, x, y, &edges);
}

void launch_canny(const struct step *step, cudaStream_t stream)
{
    const struct shape shape = image_shape(step->source);
    const struct hysteresis state = {image_at(step->scratch, shape),
                                     (uint32_t *)((uint8_t *)step->scratch + shape_bytes(shape))};
    const int aperture = step->canny.aperture;
    const auto classify = aperture == 3   ? classify_kernel<3>
                          : aperture == 5 ? classify_kernel<5>
                                          : classify_kernel<7>;
    const dim3 tiles = grid_of_tiles(shape.width, shape.height, CLASSIFY_WIDTH, STACK_TILE_ROWS);
    const dim3 words = grid_of_tiles(shape.width, shape.height, 4 * WARP, WORD_ROWS);

    classify<<<tiles, dim3(WARP, STACK_WARPS), 0, stream>>>(step->source, step->canny, state);
    join_kernel<<<words, dim3(WARP, WORD_ROWS), 0, stream>>>(state);
    resolve_kernel<<<words, dim3(WARP, WORD_ROWS), 0, stream>>>(state, step->target);
}
