/*
 * STEP_CANNY, in three launches however long an edge is.
 *
 * Hysteresis unites neighbouring weak pixels into sets, with one set for all that reach a strong
 * pixel. The first kernel classifies a tile and does that within it, which resolves most pixels.
 * The second unites sets across the seams between tiles, and the third resolves the rest.
 */
#include "gpu/kernels/gradient.cuh"
#include "gpu/kernels/sets.cuh"

enum {
    TILE_ROWS = 16,
    PITCH = STACK_TILE_BYTES,
    TILE_WIDTH = PITCH - 8, /* A warp's outermost lanes only serve their neighbours. */
    SMALL_WARPS = 24, /* A block's warps on a small image: a thread for each entry of most lists. */
    SEAM_THREADS = 5 * WARP,
    RESOLVE_ROWS = 8,
    RESOLVE_BYTES = 8, /* For each thread. */

    STRONG_SET = 0,
    /*
     * Added to the numbers of a tile's inner pixels, so that a set with a rim pixel has it as root.
     */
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
    list<2 * TILE_ROWS * TILE_WIDTH>
        junctions; /* A place and a side whose sets are yet to unite. */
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

/*
 * A pixel's number in the image's sets is its slot, shuffled. In reading order, an edge across many
 * tiles would make one long chain of links, for each of its pixels to walk.
 */
static constexpr uint32_t SHUFFLE = 0x9e3779b1, UNSHUFFLE = 0x0e8b2f51;
static_assert(SHUFFLE * UNSHUFFLE == 1);

DEVICE uint32_t image_member(struct image image, int x, int y)
{
    return ((uint32_t)y * image.width + x + 1) * SHUFFLE;
}

DEVICE uint32_t image_slot(uint32_t member)
{
    return member * UNSHUFFLE;
}

DEVICE uint32_t tile_slot(uint32_t member)
{
    return member % INNER;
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

/* The neighbours that come before a pixel. Those after it will unite with it themselves. */
enum side {
    UP_RIGHT,
    UP,
    UP_LEFT,
    LEFT,
    SIDES
};

DEVICE int neighbor_of(int place, int side)
{
    return place - (side == LEFT ? 1 : PITCH - UP + side);
}

/*
 * Sets a weak pixel's parent to its lowest-numbered weak neighbour, which is all that an edge
 * without branches needs. Any other neighbour is listed as a junction, unless the two touch each
 * other.
 */
DEVICE void link_pixel(struct tile_sets *sets, int place)
{
    const uint8_t *own = &sets->classes[place], *above = own - PITCH, *below = own + PITCH;
    const int around =
        above[-1] | above[0] | above[1] | own[-1] | own[1] | below[-1] | below[0] | below[1];
    const auto is_weak = [=](int side) { return own[neighbor_of(0, side)] == CANNY_WEAK; };
    const int first = is_weak(UP) ? UP : is_weak(LEFT) ? LEFT : UP_LEFT;
    const bool has_first = is_weak(UP) | is_weak(LEFT) | is_weak(UP_LEFT);
    const bool has_second = !is_weak(UP) & is_weak(UP_RIGHT);

    const uint32_t member = tile_member(place);
    const uint32_t one = has_first ? tile_member(neighbor_of(place, first)) : member;
    const uint32_t other = has_second ? tile_member(neighbor_of(place, UP_RIGHT)) : member;
    const uint32_t parent = around & CANNY_STRONG ? STRONG_SET : min(member, min(one, other));
    sets->parents[place] = parent;

    const bool one_left = has_first && one != parent, other_left = has_second && other != parent;
    const uint32_t left_over = one_left << first | other_left << UP_RIGHT;
    list_add(&sets->junctions, left_over, [=](int side) { return place * SIDES + side; });
}

DEVICE void unite_junction(struct tile_sets *sets, int junction)
{
    const int place = junction / SIDES, neighbor = neighbor_of(place, junction % SIDES);
    sets_unite<tile_slot>(sets->parents, sets_read(&sets->parents[place]),
                          sets_read(&sets->parents[neighbor]));
}

/* A weak pixel whose set is neither strong nor on the rim keeps MARK_NONE. */
DEVICE void resolve_in_tile(const struct tile_sets *sets, int place, struct image target, int left,
                            int top, uint32_t *parents)
{
    const uint32_t root = sets_root<tile_slot>(sets->parents, sets->parents[place]);
    if (root >= INNER)
        return;
    const int x = left + place % PITCH, y = top - 1 + place / PITCH;
    image_row(target, y)[x] = root == STRONG_SET ? MARK_EDGE : MARK_OPEN;
    if (root != STRONG_SET)
        parents[image_slot(image_member(target, x, y))] =
            image_member(target, left + (int)(root % PITCH), top - 1 + (int)(root / PITCH));
}

/* Warps beyond those that the tile's rows take only help with the lists. */
template <int APERTURE, int STACK, int WARPS>
KERNEL(WARPS *WARP)
classify_kernel(CONSTANT struct step step)
{
    __shared__ struct tile_sets sets;
    const int thread = thread_in_block();
    if (thread < PITCH)
        sets.classes[thread] = sets.classes[(TILE_ROWS + 1) * PITCH + thread] = CANNY_NONE;
    if (thread == 0)
        sets.weak.count = sets.junctions.count = 0;

    const int left = tile_left(TILE_WIDTH) - 4, top = tile_top(TILE_ROWS);
    follow_previous_kernel();
    const struct tile tile = stack_tile_load<STACK, APERTURE / 2 + 1, TILE_ROWS / STACK>(
        step.source, left, BORDER_REPEAT);
    /*
     * The vote tells the compiler that warps do not diverge here, which would slow their shuffles.
     */
    if (WARPS * STACK == TILE_ROWS || __all_sync(ALL_LANES, threadIdx.y < TILE_ROWS / STACK))
        classify_stack<APERTURE, STACK>(&step, tile, left + 4 * (int)threadIdx.x, top, &sets);

    list_share(&sets.weak, [&](int place) { link_pixel(&sets, place); });
    list_share(&sets.weak, [&](int place) { sets_shorten<tile_slot>(sets.parents, place); });
    list_share(&sets.junctions, [&](int junction) { unite_junction(&sets, junction); });
    list_share(&sets.weak, [&](int place) {
        resolve_in_tile(&sets, place, step.target, left, top, (uint32_t *)step.scratch);
    });
}

/* A pixel's mark, and a member of its set unless that is MARK_NONE. */
struct marked {
    int mark;
    uint32_t set;
};

/*
 * Loads the mark and the parent together, so that their latencies overlap. The parent may be junk.
 */
DEVICE struct marked marked_at(struct image marks, const uint32_t *parents, int x, int y)
{
    if (x < 0 || x >= marks.width || y < 0 || y >= marks.height)
        return {MARK_NONE};
    const int mark = image_row(marks, y)[x];
    const uint32_t parent = __ldcg(&parents[image_slot(image_member(marks, x, y))]);
    return {mark, mark == MARK_OPEN ? parent : STRONG_SET};
}

/* A thread for each pixel along a tile's top, and each along its left side. */
KERNEL(SEAM_THREADS) seam_kernel(struct image marks, uint32_t *parents)
{
    follow_previous_kernel();
    const int along = (int)threadIdx.x;
    if (along >= TILE_WIDTH + TILE_ROWS)
        return;
    const int on_top = along < TILE_WIDTH, on_side = !on_top;
    const int x = tile_left(TILE_WIDTH) + on_top * along;
    const int y = tile_top(TILE_ROWS) + on_side * (along - TILE_WIDTH);
    const struct marked own = marked_at(marks, parents, x, y);
    struct marked beyond[3];
    UNROLLED
    for (int i = -1; i <= 1; i++)
        beyond[1 + i] =
            marked_at(marks, parents, x - on_side + on_top * i, y - on_top + on_side * i);
    if (!own.mark)
        return;

    /*
     * If the middle neighbour is in a set, the outer two touch it and need no union of their own.
     */
    const struct marked first = beyond[1].mark ? beyond[1] : beyond[0];
    if (first.mark)
        sets_unite<image_slot>(parents, own.set, first.set);
    if (!beyond[1].mark && beyond[2].mark)
        sets_unite<image_slot>(parents, own.set, beyond[2].set);
}

DEVICE void resolve_pixel(struct image marks, const uint32_t *parents, int x, int y)
{
    const struct marked own = marked_at(marks, parents, x, y);
    if (own.mark != MARK_OPEN)
        return;
    const uint32_t root = sets_root<image_slot>(parents, own.set);
    image_row(marks, y)[x] = root == STRONG_SET ? MARK_EDGE : MARK_NONE;
}

/* A thread for each pixel does more work than resolve_kernel(), but is faster on a small image. */
KERNEL(RESOLVE_ROWS *WARP) resolve_pixels_kernel(struct image marks, uint32_t *parents)
{
    follow_previous_kernel();
    resolve_pixel(marks, parents, tile_left(WARP) + (int)threadIdx.x,
                  tile_top(RESOLVE_ROWS) + (int)threadIdx.y);
}

KERNEL(RESOLVE_ROWS *WARP) resolve_kernel(struct image marks, uint32_t *parents)
{
    follow_previous_kernel();
    const int width = WARP * RESOLVE_BYTES;
    __shared__ list<RESOLVE_ROWS * width> open;
    const int left = tile_left(width), top = tile_top(RESOLVE_ROWS);
    const int x = left + (int)threadIdx.x * RESOLVE_BYTES, y = top + (int)threadIdx.y;
    if (thread_in_block() == 0)
        open.count = 0;
    __syncthreads();

    if (x < marks.width && y < marks.height) {
        const auto loaded = *(const packet<RESOLVE_BYTES / 4> *)(image_row(marks, y) + x);
        uint32_t bits = 0; /* A byte for each place in a word, and in it a bit for each word. */
        UNROLLED
        for (int i = 0; i < RESOLVE_BYTES / 4; i++)
            bits |= (loaded.words[i] & ~loaded.words[i] >> 1 & MARK_OPEN * 0x01010101) << i;
        list_add(&open, bits,
                 [](int bit) { return thread_in_block() * RESOLVE_BYTES + bit % 8 * 4 + bit / 8; });
    }

    list_share(&open, [&](int place) {
        resolve_pixel(marks, parents, left + place % width, top + place / width);
    });
}

template <int APERTURE, int STACK, int WARPS = TILE_ROWS / STACK>
static void launch_classify(const struct step *step, dim3 tiles, struct gpu_stream *stream)
{
    launch(classify_kernel<APERTURE, STACK, WARPS>, {tiles, dim3(WARP, WARPS), 0, stream}, *step);
}

void launch_canny(const struct step *step, struct gpu_stream *stream)
{
    const struct image target = step->target;
    uint32_t *parents = (uint32_t *)step->scratch;
    const bool small = is_small(target);
    const dim3 tiles = grid_of_tiles(target.width, target.height, TILE_WIDTH, TILE_ROWS);
    const dim3 bands = grid_of_tiles(target.width, target.height,
                                     small ? WARP : WARP * RESOLVE_BYTES, RESOLVE_ROWS);

    if (step->canny.aperture == 7)
        launch_classify<7, 2>(step, tiles, stream);
    else if (step->canny.aperture == 5)
        launch_classify<5, 2>(step, tiles, stream);
    else if (small)
        launch_classify<3, 1, SMALL_WARPS>(step, tiles, stream);
    else
        launch_classify<3, 2>(step, tiles, stream);
    launch(seam_kernel, {tiles, SEAM_THREADS, 0, stream}, target, parents);
    launch(small ? resolve_pixels_kernel : resolve_kernel,
           {bands, dim3(WARP, RESOLVE_ROWS), 0, stream}, target, parents);
}
