/*
 * STEP_RESAMPLE and STEP_BLUR on the tensor cores, for images without alpha.
 *
 * A pass of weighted sums is a product with a banded matrix. The tensor cores multiply bytes
 * exactly, so the weights go in as a high and a low byte, and the sums are those of any back end.
 *
 * A warp works on a square: 16 lines by a group of 16 outputs along them. It takes the inputs in
 * slices of 32. With pair = lane / 4 and quarter = lane % 4, a lane
 *
 *   gives   inputs 8 * quarter + 0..7  of lines 2 * pair + 0..1,
 *   weighs  inputs 8 * quarter + 0..7  for outputs 2 * pair + 0..1, and
 *   gets    outputs 2 * pair + 0..1    of lines 4 * quarter + 0..3.
 *
 * So a pass transposes, and the pass down is the pass across again. A block makes a strip of the
 * target that is one group wide, and keeps what lies between the passes in shared memory.
 */
#include <math.h>

#include "gpu/kernels/taps.cuh"
#include "gpu/kernels/words.cuh"
#include "ops/pixel/taps.h"

enum {
    GROUP = 16,
    SLICE = 32,
    OCTET = 8, /* A lane's inputs in a slice. Slices begin at whole octets. */
    PAIRS = 8,
    WARPS = 8,
    THREADS = WARPS * WARP,
    STRIP_ROWS = 256, /* A strip grows to about this many rows of either image, */
    ONE_WAVE = 256,   /* or until a large card can run all the strips at once. */
    PLAIN_SHARED_BYTES = 48 << 10
};

/* The dimensions that all of a launch's strips share. */
struct strip {
    int groups; /* Its height. */
    int slices_across, slices_down;
    int octets; /* Room for a column between the passes. */
};

/* A block's own strip, and the part of the source that it depends on. */
struct place {
    int left, top, groups;
    int source_left, source_right, source_top, source_rows;
};

/* The weights of a group for a slice, as each lane hands them to the tensor cores. */
struct slice_weights {
    packet<4> high[WARP]; /* Signed. */
    packet<4> low[WARP];
};

/* A lane's share of a square, for one channel. Indexed by the line's parity, then as mma has it. */
struct sums {
    int high[2][4], low[2][4];
};

/* Adds a product to four sums. Compute 7.5 multiplies a quarter of the matrix at a time. */
#if __CUDA_ARCH__ == 750
#define MULTIPLY_ADD(type, sums, weights, inputs)                                                  \
    for (int i = 0; i < 4; i++)                                                                    \
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32." type                                      \
                 ".u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"                                         \
                 : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])                                \
                 : "r"(weights.words[i]), "r"(i < 2 ? inputs.x : inputs.y))
#else
#define MULTIPLY_ADD(type, sums, weights, inputs)                                                  \
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32." type ".u8.s32 {%0, %1, %2, %3}, "        \
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                   \
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                      \
                 : "r"(weights.words[0]), "r"(weights.words[1]), "r"(weights.words[2]),            \
                   "r"(weights.words[3]), "r"(inputs.x), "r"(inputs.y))
#endif

DEVICE int lane_pair(void)
{
    return (int)(threadIdx.x / 4);
}

DEVICE int lane_quarter(void)
{
    return (int)(threadIdx.x % 4);
}

/* The sums start at the half that weighted_round() would add, which saves an instruction. */
DEVICE struct sums sums_begin(void)
{
    const int half = WEIGHT_ONE / 2;
    return {{}, {{half, half, half, half}, {half, half, half, half}}};
}

DEVICE void sums_add(struct sums *sums, const struct slice_weights *slice, int parity, uint2 inputs)
{
    const packet<4> high = slice->high[threadIdx.x], low = slice->low[threadIdx.x];
    MULTIPLY_ADD("s8", sums->high[parity], high, inputs);
    MULTIPLY_ADD("u8", sums->low[parity], low, inputs);
}

/* One of the lane's 2 outputs for one of its 4 lines. Packing will clamp it. */
DEVICE int sums_result(const struct sums *sums, int output, int line)
{
    const int i = 2 * output + line / 2;
    return (sums->high[line % 2][i] * 256 + sums->low[line % 2][i]) >> WEIGHT_BITS;
}

/* An octet of an output's weights from tap k on, two to a word. Beyond its taps they are 0. */
DEVICE void load_taps(struct taps taps, int output, int k, uint32_t *twos)
{
    const uint32_t *from = (const uint32_t *)taps_weights(taps, output) + (k >> 1);
    uint32_t aligned[5];
    UNROLLED
    for (int i = 0; i < 5; i++)
        aligned[i] = (unsigned)((k & ~1) + 2 * i) < (unsigned)taps.count ? from[i] : 0;
    UNROLLED
    for (int i = 0; i < 4; i++)
        twos[i] = __funnelshift_r(aligned[i], aligned[i + 1], 16 * (k & 1));
}

/*
 * load_taps() for a blur near the border. Instead of reflecting the inputs, it adds the weights of
 * the output's two mirror images, leaving out the edge pixels, which reflection does not repeat.
 */
DEVICE void fold_taps(struct taps taps, int output, int input, int length, uint32_t *twos)
{
    UNROLLED
    for (int i = 0; i < 4; i++)
        twos[i] = 0;
#pragma unroll 1
    for (int side = -1; side <= 1; side++) {
        const int center = side < 0 ? -output : side > 0 ? 2 * (length - 1) - output : output;
        const int first = side < 0 ? 1 : 0, end = side > 0 ? length - 1 : length;
        uint32_t more[4];
        load_taps(taps, 0, input - taps_start(taps, center), more);
        UNROLLED
        for (int k = 0; k < OCTET; k++)
            if (input + k >= first && input + k < end)
                twos[k / 2] += more[k / 2] & 0xffffU << 16 * (k % 2);
    }
}

/* `fold_length` is the line's length, or 0 if the caller reflects the inputs itself. */
DEVICE void prepare_slice(struct slice_weights *slice, struct taps taps, int first_output,
                          int outputs, int first_input, int fold_length)
{
    const int input = first_input + OCTET * lane_quarter();
    int output[2], start[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        output[i] = min_int(first_output + 2 * lane_pair() + i, outputs - 1);
        start[i] = taps_start(taps, output[i]);
    }

    uint32_t twos[2][4];
    const bool folds = fold_length && (start[0] < 0 || start[1] + taps.count > fold_length);
    if (folds) {
        fold_taps(taps, output[0], input, fold_length, twos[0]);
        fold_taps(taps, output[1], input, fold_length, twos[1]);
    } else {
        load_taps(taps, output[0], input - start[0], twos[0]);
        load_taps(taps, output[1], input - start[1], twos[1]);
    }

    packet<4> high, low;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const uint32_t *four = twos[i % 2] + i / 2 * 2;
        high.words[i] = __byte_perm(four[0], four[1], 0x7531);
        low.words[i] = __byte_perm(four[0], four[1], 0x6420);
    }
    slice->high[threadIdx.x] = high;
    slice->low[threadIdx.x] = low;
}

/* Channel c of the four RGB pixels in three words. */
DEVICE uint32_t channel_of(uint32_t first, uint32_t second, uint32_t third, int c)
{
    const uint32_t early = __byte_perm(first, second, c == 0 ? 0x630 : c == 1 ? 0x741 : 0x52);
    return __byte_perm(early, third, c == 0 ? 0x5210 : c == 1 ? 0x6210 : 0x7410);
}

/* The aligned octet of pixels at `from`, which is byte `at` of a row that matters up to `end`. */
template <int CHANNELS> DEVICE void load_octet(const uint8_t *from, int at, int end, uint2 *octet)
{
    UNROLLED
    for (int i = 0; i < CHANNELS; i++)
        octet[i] = overlaps(at + 8 * i, 8, end) ? ((const uint2 *)from)[i] : uint2{};
}

template <int CHANNELS> DEVICE uint2 octet_channel(const uint2 *octet, int c)
{
    if constexpr (CHANNELS == 1)
        return octet[0];
    else
        return {channel_of(octet[0].x, octet[0].y, octet[1].x, c),
                channel_of(octet[1].y, octet[2].x, octet[2].y, c)};
}

/* What lies between the passes is kept by channel and column, the even columns first. */
DEVICE uint2 *middle_column(uint2 *middle, const struct strip *strip, int channel, int parity)
{
    return middle + (channel * GROUP + parity * PAIRS + lane_pair()) * strip->octets;
}

/* Filters 16 rows of the source, from left to right, into the two octets at `middle`. */
template <int CHANNELS>
DEVICE void pass_across(struct image source, const struct strip *strip,
                        const struct slice_weights *weights, int left, int right, int top,
                        uint2 *middle)
{
    const int first = (left + OCTET * lane_quarter()) * CHANNELS;
    const int end = right * CHANNELS;
    const int slices = (int)((unsigned)(right - left + SLICE - 1) / SLICE);
    const uint8_t *rows[2];
    UNROLLED
    for (int parity = 0; parity < 2; parity++)
        rows[parity] =
            image_row(source, reflect(top + 2 * lane_pair() + parity, source.height)) + first;

    struct sums sums[CHANNELS];
    UNROLLED
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = sums_begin();
    const auto add_two_slices = [&](int slice) {
        uint2 octets[2][2][CHANNELS];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            const int offset = (slice + i / 2) * SLICE * CHANNELS;
            load_octet<CHANNELS>(rows[i % 2] + offset, first + offset, end, octets[i / 2][i % 2]);
        }
        UNROLLED
        for (int k = 0; k < 2; k++) {
            if (k > 0 && slice + k == slices)
                break;
            UNROLLED
            for (int i = 0; i < 2 * CHANNELS; i++)
                sums_add(&sums[i / 2], &weights[slice + k], i % 2,
                         octet_channel<CHANNELS>(octets[k][i % 2], i / 2));
        }
    };
    /* Peeling off the first call lets the compiler fold the sums' initial values into it. */
    add_two_slices(0);
#pragma unroll 1
    for (int slice = 2; slice < slices; slice += 2)
        add_two_slices(slice);

    UNROLLED
    for (int i = 0; i < 2 * CHANNELS; i++) {
        int results[4];
        UNROLLED
        for (int line = 0; line < 4; line++)
            results[line] = sums_result(&sums[i / 2], i % 2, line);
        ((uint32_t *)middle_column(middle, strip, i / 2, i % 2))[lane_quarter()] =
            pack_clamped(results);
    }
}

/* Filters the octets from `middle` on into the square of the target at left, top. */
template <int CHANNELS>
DEVICE void pass_down(struct image target, const struct strip *strip,
                      const struct slice_weights *weights, int left, int top, uint2 *middle)
{
    struct sums sums[CHANNELS];
    UNROLLED
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = sums_begin();
    const auto add_slice = [&](int slice) {
        UNROLLED
        for (int i = 0; i < 2 * CHANNELS; i++)
            sums_add(&sums[i / 2], &weights[slice], i % 2,
                     middle_column(middle, strip, i / 2, i % 2)[4 * slice + lane_quarter()]);
    };
    add_slice(0);
#pragma unroll 1
    for (int slice = 1; slice < strip->slices_down; slice++)
        add_slice(slice);

    UNROLLED
    for (int output = 0; output < 2; output++) {
        int results[4 * CHANNELS];
        uint32_t words[CHANNELS];
        UNROLLED
        for (int i = 0; i < 4 * CHANNELS; i++)
            results[i] = sums_result(&sums[i % CHANNELS], output, i / CHANNELS);
        pack_words<CHANNELS>(results, words);
        const int y = top + 2 * lane_pair() + output;
        if (y < target.height)
            store_words<CHANNELS>(target, (left + 4 * lane_quarter()) * CHANNELS, y, words);
    }
}

/* All groups of a blur share one set of weights. */
PORTABLE int weight_slices(const struct passes *passes, const struct strip *strip, int groups)
{
    return strip->slices_across +
           strip->slices_down * (taps_are_uniform(passes->down) ? 1 : groups);
}

DEVICE struct place place_of_block(const struct passes *passes, const struct strip *strip,
                                   int channels)
{
    const struct image source = passes->source, target = passes->target;
    struct place place;
    place.left = tile_left(GROUP);
    place.top = tile_top(GROUP * strip->groups);
    const int right = min_int(place.left + GROUP, target.width);
    const int bottom = min_int(place.top + GROUP * strip->groups, target.height);
    place.groups = divide_up(bottom - place.top, GROUP);

    /* Steps back to an 8-byte boundary. Modulo 8, dividing by 1 or 3 is multiplying by it. */
    const int start = taps_start(passes->across, place.left);
    place.source_left = start - (int)((start + (uintptr_t)source.pixels * channels) % OCTET);
    place.source_right =
        min_int(taps_start(passes->across, right - 1) + passes->across.count, source.width);
    place.source_top = taps_start(passes->down, place.top);
    place.source_rows =
        taps_start(passes->down, bottom - 1) + passes->down.count - place.source_top;
    return place;
}

/* Where a group's inputs begin, between the passes. */
DEVICE int first_octet(const struct passes *passes, const struct place *place, int group)
{
    return (taps_start(passes->down, place->top + GROUP * group) - place->source_top) / OCTET;
}

/* Fills `weights`: the slices of the pass across, and then each group's for the pass down. */
DEVICE void prepare_weights(const struct passes *passes, const struct strip *strip,
                            const struct place *place, struct slice_weights *weights)
{
    for (int i = (int)threadIdx.y; i < weight_slices(passes, strip, place->groups); i += WARPS) {
        if (i < strip->slices_across) {
            prepare_slice(&weights[i], passes->across, place->left, passes->target.width,
                          place->source_left + SLICE * i,
                          taps_are_uniform(passes->across) ? passes->source.width : 0);
        } else {
            const int group = (i - strip->slices_across) / strip->slices_down;
            const int slice = (i - strip->slices_across) % strip->slices_down;
            prepare_slice(
                &weights[i], passes->down, place->top + GROUP * group, passes->target.height,
                place->source_top + OCTET * first_octet(passes, place, group) + SLICE * slice, 0);
        }
    }
}

template <int CHANNELS>
KERNEL(THREADS, 2)
strip_kernel(CONSTANT struct passes passes, CONSTANT struct strip strip)
{
    extern __shared__ uint4 shared[];
    follow_previous_kernel();
    uint2 *middle = (uint2 *)shared;
    struct slice_weights *weights =
        (struct slice_weights *)(middle + CHANNELS * GROUP * strip.octets);
    if (tile_top(GROUP * strip.groups) >= passes.target.height)
        return;

    const struct place place = place_of_block(&passes, &strip, CHANNELS);
    prepare_weights(&passes, &strip, &place, weights);
    __syncthreads();

    for (int row = GROUP * (int)threadIdx.y; row < place.source_rows; row += GROUP * WARPS)
        pass_across<CHANNELS>(passes.source, &strip, weights, place.source_left, place.source_right,
                              place.source_top + row, middle + row / OCTET);
    __syncthreads();

    for (int group = (int)threadIdx.y; group < place.groups; group += WARPS) {
        const int earlier = taps_are_uniform(passes.down) ? 0 : group * strip.slices_down;
        pass_down<CHANNELS>(passes.target, &strip, weights + strip.slices_across + earlier,
                            place.left, place.top + GROUP * group,
                            middle + first_octet(&passes, &place, group));
    }
}

/* The most that the start can advance over so many outputs. */
static int advance(struct taps taps, int inputs, int outputs)
{
    if (taps_are_uniform(taps) || outputs == 0)
        return outputs;
    return (int)fmin(outputs * (double)taps.spacing + 2, inputs);
}

static int slices_for(struct taps taps, int inputs)
{
    return divide_up(OCTET - 1 + advance(taps, inputs, GROUP - 1) + taps.count, SLICE);
}

static struct strip plan_strip(const struct passes *passes)
{
    const struct image source = passes->source, target = passes->target;
    struct strip strip = {};
    strip.slices_across = slices_for(passes->across, source.width);
    strip.slices_down = slices_for(passes->down, source.height);

    const auto rows_for = [&](int groups) {
        return advance(passes->down, source.height, GROUP * (groups - 1)) +
               SLICE * strip.slices_down;
    };
    /* Taller strips share more of the pass across between their groups. */
    const int most_rows = max_int(STRIP_ROWS, 2 * passes->down.count);
    const int squares = divide_up(target.width, GROUP) * divide_up(target.height, GROUP);
    const int most_groups = min_int(STRIP_ROWS / GROUP, divide_up(squares, ONE_WAVE));
    strip.groups = 1;
    while (strip.groups < most_groups && rows_for(strip.groups + 1) <= most_rows)
        strip.groups++;

    /* An odd multiple of 4 keeps neighbouring columns on different banks. */
    strip.octets = 4 * (divide_up(rows_for(strip.groups), SLICE) | 1);
    return strip;
}

/* A kernel must opt in to more than 48 KiB of shared memory, and cards differ in their limit. */
static bool allow_shared_bytes(const void *kernel, size_t bytes)
{
    if (bytes <= PLAIN_SHARED_BYTES)
        return true;
    int device = 0, most = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    return bytes <= (size_t)most &&
           cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most) ==
               cudaSuccess;
}

bool launch_tensor_taps(const struct passes *passes, struct gpu_stream *stream)
{
    const struct image target = passes->target;
    const bool reflects_twice =
        taps_are_uniform(passes->across) && passes->across.count / 2 >= target.width;
    if (channels_have_alpha(target.channels) || reflects_twice)
        return false;

    const struct strip strip = plan_strip(passes);
    const size_t bytes = sizeof(uint2) * target.channels * GROUP * strip.octets +
                         sizeof(struct slice_weights) * weight_slices(passes, &strip, strip.groups);
    const auto kernel = target.channels == 1 ? strip_kernel<1> : strip_kernel<3>;
    if (!allow_shared_bytes((const void *)kernel, bytes))
        return false;

    const dim3 grid = grid_of_tiles(target.width, target.height, GROUP, GROUP * strip.groups);
    launch(kernel, {grid, dim3(WARP, WARPS), bytes, stream}, *passes, strip);
    return true;
}
