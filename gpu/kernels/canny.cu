/*
 * STEP_CANNY, in three launches however long an edge is.
 *
 * Hysteresis unites neighbouring weak pixels into sets, with one set for all that reach a strong
 * pixel. The first kernel classifies a tile and does that within it, which settles most pixels.
 * The second unites sets across the seams between tiles, and the third settles the rest.
 */
#include "gpu/kernels/gradient.cuh"
#include "gpu/kernels/sets.cuh"

enum {
    TILE_ROWS = 16,
    PITCH = STACK_TILE_BYTES,
    TILE_WIDTH = PITCH - 8, /* A warp's outermost lanes only serve their neighbours. */
    SEAM_THREADS = 5 * WARP,
    SETTLE_ROWS = 8,
    SETTLE_BYTES = 8, /* For each thread. */

    PARTNERS = 3,
    STRONG_SET = 0,
    /* Added to a pixel's number off the tile's rim, so that a set on the rim is rooted there. */
    INNER = 4096
};

/* What the target holds between the launches. */
enum mark {
    MARK_NONE = 0,
    MARK_OPEN = 1, /* Weak, and with an entry in the image's sets. */
    MARK_EDGE = 255
};

static_assert(TILE_WIDTH + TILE_ROWS <= SEAM_THREADS && (TILE_ROWS + 1) * PITCH <= INNER);

/* A block's pixels that need more work, so that its threads can share them out evenly. */
template <int CAPACITY> struct list {
    int count;
    uint16_t places[CAPACITY];
};

/* A pixel's place is its index in `classes`, which has a frame of CANNY_NONE. */
struct tile_sets {
    alignas(4) uint8_t classes[(TILE_ROWS + 2) * PITCH];
    uint32_t parents[(TILE_ROWS + 1) * PITCH];
    list<TILE_ROWS * TILE_WIDTH> weak;
    list<TILE_ROWS * TILE_WIDTH> junctions; /* Weak pixels for which one link is not enough. */
};

/* Adds a place for each bit that is set. */
template <int CAPACITY, typename Place>
DEVICE void list_add(list<CAPACITY> *list, uint32_t bits, Place place_of_bit)
{
    if (!bits)
        return;
    for (int i = atomicAdd(&list->count, __popc(bits)); bits; bits &= bits - 1)
        list->places[i++] = (uint16_t)place_of_bit(lowest_bit(bits));
}

/* The whole block calls this. After a barrier, its threads take the places in turn. */
template <int CAPACITY, typename Visit>
DEVICE void list_share(const list<CAPACITY> *list, Visit visit)
{
    __syncthreads();
    const int count = list->count;
#pragma unroll 1
    for (int i = thread_in_block(); i < count; i += (int)(blockDim.x * blockDim.y))
        visit(list->places[i]);
}

/* A pixel's number in the image's sets. */
DEVICE uint32_t image_member(struct image image, int x, int y)
{
    return (uint32_t)y * image.width + x + 1;
}

DEVICE uint32_t tile_member(unsigned place)
{
    const unsigned x = place % PITCH - 4, y = place / PITCH - 1;
    return x - 1 < TILE_WIDTH - 2 && y - 1 < TILE_ROWS - 2 ? place + INNER : place;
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

DEVICE uint32_t classify_word(struct canny canny, const struct slopes *rows)
{
    const int *own = rows[1].magnitudes;
    if (max_int(max_int(own[1], own[2]), max_int(own[3], own[4])) <= canny.low)
        return CANNY_NONE;
    int classes[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        classes[i] = class_of(canny, rows, i);
    return pack_clamped(classes);
}

/* Marks the thread's strong pixels in the target, and lists the weak ones. */
template <int APERTURE, int STACK>
DEVICE void classify_stack(const struct step *step, struct tile tile, int x, int top,
                           struct tile_sets *sets)
{
    const int first_y = top + (int)threadIdx.y * STACK;
    const int first_place = (1 + (int)threadIdx.y * STACK) * PITCH + 4 * (int)threadIdx.x;
    const bool counts = threadIdx.x > 0 && threadIdx.x < WARP - 1;

    struct slopes rows[3] = {};
    uint32_t weak = 0; /* A byte for each column, and in it a bit for each row. */
#pragma unroll(APERTURE == 3 ? STACK + 2 : 1)
    for (int row = -2; row < STACK; row++) {
        const int y = first_y + row;
        rows[0] = rows[1];
        rows[1] = rows[2];
        rows[2] = slopes_of_row<APERTURE>(tile, row + 1, step->source, step->canny.l2, x, y + 1);
        if (row < 0)
            continue;

        const uint32_t classes = counts ? classify_word(step->canny, rows) : CANNY_NONE;
        const uint32_t marks = (classes / CANNY_STRONG & 0x01010101) * MARK_EDGE;
        *(uint32_t *)&sets->classes[first_place + row * PITCH] = classes;
        weak |= (classes & CANNY_WEAK * 0x01010101) << row;
        if (counts && y < step->target.height)
            store_words<1>(step->target, x, y, &marks);
    }

    list_add(&sets->weak, weak, [&](int bit) { return first_place + bit % 8 * PITCH + bit / 8; });
}

/*
 * The members that a weak pixel must unite with; itself where there is none. Later neighbours will
 * unite with it, and earlier ones that touch with each other.
 */
DEVICE void find_partners(const struct tile_sets *sets, int place, uint32_t *partners)
{
    const uint8_t *own = &sets->classes[place], *above = own - PITCH, *below = own + PITCH;
    const int around =
        above[-1] | above[0] | above[1] | own[-1] | own[1] | below[-1] | below[0] | below[1];
    const bool up = above[0] == CANNY_WEAK;
    const int earlier = up                        ? PITCH
                        : own[-1] == CANNY_WEAK   ? 1
                        : above[-1] == CANNY_WEAK ? PITCH + 1
                                                  : 0;

    partners[0] = around & CANNY_STRONG ? STRONG_SET : tile_member(place);
    partners[1] = tile_member(place - earlier);
    partners[2] = tile_member(!up && above[1] == CANNY_WEAK ? place - PITCH + 1 : place);
}

/* Makes the lowest partner the pixel's parent. Along a plain edge, that is all the uniting. */
DEVICE void link_pixel(struct tile_sets *sets, int place)
{
    uint32_t partners[PARTNERS];
    find_partners(sets, place, partners);
    const uint32_t member = tile_member(place);
    const uint32_t parent = min(min(member, partners[0]), min(partners[1], partners[2]));
    sets->parents[place] = parent;

    bool more = false;
    UNROLLED
    for (int i = 0; i < PARTNERS; i++)
        more |= partners[i] != member && partners[i] != parent;
    list_add(&sets->junctions, more, [=](int) { return place; });
}

DEVICE void unite_junction(struct tile_sets *sets, int place)
{
    uint32_t partners[PARTNERS];
    find_partners(sets, place, partners);
    UNROLLED
    for (int i = 0; i < PARTNERS; i++)
        sets_unite<INNER - 1>(sets->parents, tile_member(place), partners[i]);
}

/* Reads with an atomic, as other threads are shortening the same paths. */
DEVICE uint32_t tile_root(struct tile_sets *sets, int place)
{
    return sets_root<INNER - 1>(sets->parents, place,
                                [](uint32_t *link) { return atomicMin(link, UINT32_MAX); });
}

/* A weak pixel whose set is neither strong nor on the rim keeps MARK_NONE. */
DEVICE void settle_in_tile(struct tile_sets *sets, int place, struct image target, int left,
                           int top, uint32_t *parents)
{
    const uint32_t root = tile_root(sets, place);
    if (root >= INNER)
        return;
    const int x = left + place % PITCH, y = top - 1 + place / PITCH;
    image_row(target, y)[x] = root == STRONG_SET ? MARK_EDGE : MARK_OPEN;
    if (root != STRONG_SET)
        parents[image_member(target, x, y)] =
            image_member(target, left + (int)(root % PITCH), top - 1 + (int)(root / PITCH));
}

template <int APERTURE, int STACK>
KERNEL(TILE_ROWS / STACK * WARP)
classify_kernel(CONSTANT struct step step)
{
    __shared__ struct tile_sets sets;
    const int thread = thread_in_block();
    if (thread < PITCH)
        sets.classes[thread] = sets.classes[(TILE_ROWS + 1) * PITCH + thread] = CANNY_NONE;
    if (thread == 0)
        sets.weak.count = sets.junctions.count = 0;

    const int left = tile_left(TILE_WIDTH) - 4, top = tile_top(TILE_ROWS);
    const struct tile tile = stack_tile_load<STACK, APERTURE / 2 + 1, TILE_ROWS / STACK>(
        step.source, left, BORDER_REPEAT);
    classify_stack<APERTURE, STACK>(&step, tile, left + 4 * (int)threadIdx.x, top, &sets);

    list_share(&sets.weak, [&](int place) { link_pixel(&sets, place); });
    list_share(&sets.weak, [&](int place) { tile_root(&sets, place); });
    list_share(&sets.junctions, [&](int place) { unite_junction(&sets, place); });
    list_share(&sets.weak, [&](int place) {
        settle_in_tile(&sets, place, step.target, left, top, (uint32_t *)step.scratch);
    });
}

/* Stands for a pixel that is in no set. */
#define NO_SET UINT32_MAX

/* A member of the pixel's set. Its entry is read before it is known to hold one, to wait only once.
 */
DEVICE uint32_t set_at(struct image marks, const uint32_t *parents, int x, int y)
{
    if (x < 0 || x >= marks.width || y < 0 || y >= marks.height)
        return NO_SET;
    const int mark = image_row(marks, y)[x];
    const uint32_t parent = __ldcg(&parents[image_member(marks, x, y)]);
    return mark == MARK_OPEN ? parent : mark == MARK_EDGE ? STRONG_SET : NO_SET;
}

/* A thread for each pixel along a tile's top, and each along its left side. */
KERNEL(SEAM_THREADS) seam_kernel(struct image marks, uint32_t *parents)
{
    const int along = (int)threadIdx.x;
    if (along >= TILE_WIDTH + TILE_ROWS)
        return;
    const int on_top = along < TILE_WIDTH, on_side = !on_top;
    const int x = tile_left(TILE_WIDTH) + on_top * along;
    const int y = tile_top(TILE_ROWS) + on_side * (along - TILE_WIDTH);
    const uint32_t own = set_at(marks, parents, x, y);
    uint32_t beyond[3];
    UNROLLED
    for (int i = -1; i <= 1; i++)
        beyond[1 + i] = set_at(marks, parents, x - on_side + on_top * i, y - on_top + on_side * i);
    if (own == NO_SET)
        return;

    /* If the middle one is in a set, the other two get there by touching it. */
    const bool middle = beyond[1] != NO_SET;
    const uint32_t first = middle ? beyond[1] : beyond[0];
    if (first != NO_SET)
        sets_unite<UINT32_MAX>(parents, own, first);
    if (!middle && beyond[2] != NO_SET)
        sets_unite<UINT32_MAX>(parents, own, beyond[2]);
}

KERNEL(SETTLE_ROWS *WARP) settle_kernel(struct image marks, uint32_t *parents)
{
    const int width = WARP * SETTLE_BYTES;
    __shared__ list<SETTLE_ROWS * width> open;
    const int left = tile_left(width), top = tile_top(SETTLE_ROWS);
    const int x = left + (int)threadIdx.x * SETTLE_BYTES, y = top + (int)threadIdx.y;
    if (thread_in_block() == 0)
        open.count = 0;
    __syncthreads();

    if (x < marks.width && y < marks.height) {
        const auto loaded = *(const packet<SETTLE_BYTES / 4> *)(image_row(marks, y) + x);
        uint32_t bits = 0; /* A byte for each place in a word, and in it a bit for each word. */
        UNROLLED
        for (int i = 0; i < SETTLE_BYTES / 4; i++)
            bits |= (loaded.words[i] & ~loaded.words[i] >> 1 & MARK_OPEN * 0x01010101) << i;
        list_add(&open, bits,
                 [](int bit) { return thread_in_block() * SETTLE_BYTES + bit % 8 * 4 + bit / 8; });
    }

    list_share(&open, [&](int place) {
        const int column = left + place % width, row = top + place / width;
        if (column >= marks.width)
            return;
        const uint32_t root = sets_root<UINT32_MAX>(parents, image_member(marks, column, row),
                                                    [](uint32_t *link) { return __ldcg(link); });
        image_row(marks, row)[column] = root == STRONG_SET ? MARK_EDGE : MARK_NONE;
    });
}

template <int APERTURE, int STACK>
static void launch_classify(const struct step *step, dim3 tiles, cudaStream_t stream)
{
    classify_kernel<APERTURE, STACK><<<tiles, dim3(WARP, TILE_ROWS / STACK), 0, stream>>>(*step);
}

void launch_canny(const struct step *step, cudaStream_t stream)
{
    const struct image target = step->target;
    uint32_t *parents = (uint32_t *)step->scratch;
    const dim3 tiles = grid_of_tiles(target.width, target.height, TILE_WIDTH, TILE_ROWS);
    const dim3 bands = grid_of_tiles(target.width, target.height, WARP * SETTLE_BYTES, SETTLE_ROWS);

    if (step->canny.aperture == 7)
        launch_classify<7, 2>(step, tiles, stream);
    else if (step->canny.aperture == 5)
        launch_classify<5, 2>(step, tiles, stream);
    else if (is_small(target))
        launch_classify<3, 1>(step, tiles, stream);
    else
        launch_classify<3, 2>(step, tiles, stream);
    seam_kernel<<<tiles, SEAM_THREADS, 0, stream>>>(target, parents);
    settle_kernel<<<bands, dim3(WARP, SETTLE_ROWS), 0, stream>>>(target, parents);
}
