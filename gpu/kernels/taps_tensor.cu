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
    STRIP_ROWS = 256,    /* A strip grows to about this many rows of either image, */
    ENOUGH_BLOCKS = 256, /* if that leaves this many strips. */
    PLAIN_SHARED_BYTES = 48 << 10
};

struct strip {
    int groups; /* Its height. */
    int slices_across, slices_down;
    int octets; /* Room for a column between the passes. */
};

/* The weights of a group for a slice, as each lane hands them to the tensor cores. */
struct slice_weights {
    uint4 high[WARP], low[WARP];
};

/* A lane's share of a square, for one channel. Indexed by the line's parity, then as mma has it. */
struct sums {
    int high[2][4], low[2][4];
};

DEVICE void multiply_add(int *sums, uint4 weights, uint2 inputs)
{
#if __CUDA_ARCH__ == 750
    const uint32_t parts[4] = {weights.x, weights.y, weights.z, weights.w};
    UNROLLED
    for (int i = 0; i < 4; i++)
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0, %1}, {%2}, {%3}, "
                     "{%0, %1};"
                     : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
                     : "r"(parts[i]), "r"(i < 2 ? inputs.x : inputs.y));
#else
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {%0, %1, %2, %3}, "
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(inputs.x),
                   "r"(inputs.y));
#endif
}

DEVICE int lane_pair(void)
{
    return (int)threadIdx.x / 4;
}

DEVICE int lane_quarter(void)
{
    return (int)threadIdx.x % 4;
}

DEVICE void sums_add(struct sums *sums, const struct slice_weights *weights, int parity,
                     uint2 inputs)
{
    multiply_add(sums->high[parity], weights->high[threadIdx.x], inputs);
    multiply_add(sums->low[parity], weights->low[threadIdx.x], inputs);
}

/* One of the lane's 2 outputs for one of its 4 lines. Packing will clamp it. */
DEVICE int sums_result(const struct sums *sums, int output, int line)
{
    const int i = 2 * output + line / 2;
    return weighted_round(sums->high[line % 2][i] * 256 + sums->low[line % 2][i]);
}

DEVICE int tap_or_zero(const int16_t *weights, int count, int k)
{
    return (unsigned)k < (unsigned)count ? weights[k] : 0;
}

/* Adds the taps that reflect onto an input, so that no input beyond the ends has any weight. */
DEVICE int folded_tap(struct taps taps, int start, int input, int length)
{
    if (input < 0 || input >= length)
        return 0;
    int weight = tap_or_zero(taps.weights, taps.count, input - start);
    if (input > 0)
        weight += tap_or_zero(taps.weights, taps.count, -input - start);
    if (input < length - 1)
        weight += tap_or_zero(taps.weights, taps.count, 2 * (length - 1) - input - start);
    return weight;
}

/* Four weights as signed bytes, such that each is 256 * high + low. */
DEVICE void split_weights(const int *weights, uint32_t *high, uint32_t *low)
{
    const uint32_t first = __byte_perm(weights[0] + 128, weights[1] + 128, 0x5140);
    const uint32_t second = __byte_perm(weights[2] + 128, weights[3] + 128, 0x5140);
    *high = __byte_perm(first, second, 0x7632);
    *low = __byte_perm(first, second, 0x5410) ^ 0x80808080U;
}

/* A `fold_length` of 0 leaves reflecting to whoever reads the inputs. */
DEVICE void prepare_slice(struct slice_weights *slice, struct taps taps, int first_output,
                          int outputs, int first_input, int fold_length)
{
    const int input = first_input + OCTET * lane_quarter();
    uint32_t high[4], low[4];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const int output = min_int(first_output + 2 * lane_pair() + i, outputs - 1);
        const int start = taps_start(taps, output);
        int weights[OCTET];
        if (fold_length && (start < 0 || start + taps.count > fold_length)) {
            UNROLLED
            for (int k = 0; k < OCTET; k++)
                weights[k] = folded_tap(taps, start, input + k, fold_length);
        } else {
            UNROLLED
            for (int k = 0; k < OCTET; k++)
                weights[k] = tap_or_zero(taps_weights(taps, output), taps.count, input - start + k);
        }
        split_weights(weights, &high[i], &low[i]);
        split_weights(weights + 4, &high[2 + i], &low[2 + i]);
    }
    slice->high[threadIdx.x] = make_uint4(high[0], high[1], high[2], high[3]);
    slice->low[threadIdx.x] = make_uint4(low[0], low[1], low[2], low[3]);
}

/* Channel c of the four RGB pixels in three words. */
DEVICE uint32_t channel_of(uint32_t first, uint32_t second, uint32_t third, int c)
{
    const uint32_t early = __byte_perm(first, second, c == 0 ? 0x630 : c == 1 ? 0x741 : 0x52);
    return __byte_perm(early, third, c == 0 ? 0x5210 : c == 1 ? 0x6210 : 0x7410);
}

/* An aligned octet of pixels, channel by channel. */
template <int CHANNELS>
DEVICE void load_octet(const uint8_t *row, int x, int width, uint2 *channels)
{
    const uint2 *from = (const uint2 *)(row + x * CHANNELS);
    uint2 loaded[CHANNELS];
    UNROLLED
    for (int i = 0; i < CHANNELS; i++) {
        const int last_byte = x * CHANNELS + 8 * i + 7;
        loaded[i] = (unsigned)last_byte < width * CHANNELS + 7U ? from[i] : make_uint2(0, 0);
    }
    if constexpr (CHANNELS == 1) {
        channels[0] = loaded[0];
    } else {
        UNROLLED
        for (int c = 0; c < CHANNELS; c++)
            channels[c] = make_uint2(channel_of(loaded[0].x, loaded[0].y, loaded[1].x, c),
                                     channel_of(loaded[1].y, loaded[2].x, loaded[2].y, c));
    }
}

/*
 * Between the passes, each channel and pair of columns has `octets` of these. One holds 4 rows of
 * the first column, the same 4 of the second, and then the next 4 rows likewise.
 */
DEVICE uint4 *middle_octet(uint4 *middle, const struct strip *strip, int channel, int octet)
{
    return middle + (channel * PAIRS + lane_pair()) * strip->octets + octet;
}

/* The square of the source at left, top becomes two octets from `octet` on. */
template <int CHANNELS>
DEVICE void pass_across(struct image source, const struct strip *strip,
                        const struct slice_weights *weights, int left, int top, uint4 *middle,
                        int octet)
{
    const uint8_t *rows[2];
    UNROLLED
    for (int parity = 0; parity < 2; parity++)
        rows[parity] = image_row(source, reflect(top + 2 * lane_pair() + parity, source.height));

    struct sums sums[CHANNELS] = {};
#pragma unroll 1
    for (int slice = 0; slice < strip->slices_across; slice++) {
        const int x = left + SLICE * slice + OCTET * lane_quarter();
        uint2 inputs[2][CHANNELS];
        load_octet<CHANNELS>(rows[0], x, source.width, inputs[0]);
        load_octet<CHANNELS>(rows[1], x, source.width, inputs[1]);
        UNROLLED
        for (int i = 0; i < 2 * CHANNELS; i++)
            sums_add(&sums[i / 2], &weights[slice], i % 2, inputs[i % 2][i / 2]);
    }

    UNROLLED
    for (int c = 0; c < CHANNELS; c++) {
        int results[8];
        UNROLLED
        for (int i = 0; i < 8; i++)
            results[i] = sums_result(&sums[c], i / 4, i % 4);
        ((uint2 *)middle_octet(middle, strip, c, octet))[lane_quarter()] =
            make_uint2(pack_clamped(results), pack_clamped(results + 4));
    }
}

/* The octets from `octet` on become the square of the target at left, top. */
template <int CHANNELS>
DEVICE void pass_down(struct image target, const struct strip *strip,
                      const struct slice_weights *weights, int left, int top, uint4 *middle,
                      int octet)
{
    struct sums sums[CHANNELS] = {};
#pragma unroll 1
    for (int slice = 0; slice < strip->slices_down; slice++) {
        UNROLLED
        for (int c = 0; c < CHANNELS; c++) {
            const uint4 inputs =
                *middle_octet(middle, strip, c, octet + 4 * slice + lane_quarter());
            sums_add(&sums[c], &weights[slice], 0, make_uint2(inputs.x, inputs.z));
            sums_add(&sums[c], &weights[slice], 1, make_uint2(inputs.y, inputs.w));
        }
    }

    UNROLLED
    for (int output = 0; output < 2; output++) {
        int results[4 * CHANNELS];
        uint32_t words[CHANNELS];
        UNROLLED
        for (int i = 0; i < 4 * CHANNELS; i++)
            results[i] = sums_result(&sums[i % CHANNELS], output, i / CHANNELS);
        UNROLLED
        for (int i = 0; i < CHANNELS; i++)
            words[i] = pack_clamped(results + 4 * i);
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

template <int CHANNELS>
KERNEL(THREADS)
strip_kernel(CONSTANT struct passes passes, CONSTANT struct strip strip)
{
    extern __shared__ uint4 shared[];
    uint4 *middle = shared;
    struct slice_weights *across =
        (struct slice_weights *)(middle + CHANNELS * PAIRS * strip.octets);
    struct slice_weights *down = across + strip.slices_across;

    const struct image source = passes.source, target = passes.target;
    const bool uniform = taps_are_uniform(passes.down);
    const int warp = (int)threadIdx.y;
    const int left = tile_left(GROUP);
    const int top = tile_top(GROUP * strip.groups);
    if (top >= target.height)
        return;
    const int height = min_int(GROUP * strip.groups, target.height - top);
    const int groups = divide_up(height, GROUP);

    /* Steps back to a pixel whose address is a multiple of 8. Modulo 8, 1 and 3 invert themselves.
     */
    const int start = taps_start(passes.across, left);
    const int source_left = start - (int)((start + (uintptr_t)source.pixels * CHANNELS) % OCTET);
    const int source_top = taps_start(passes.down, top);
    const int source_rows =
        taps_start(passes.down, top + height - 1) + passes.down.count - source_top;
    const auto first_octet = [&](int group) {
        return (taps_start(passes.down, top + GROUP * group) - source_top) / OCTET;
    };

    for (int i = warp; i < weight_slices(&passes, &strip, groups); i += WARPS) {
        if (i < strip.slices_across) {
            prepare_slice(&across[i], passes.across, left, target.width, source_left + SLICE * i,
                          uniform ? source.width : 0);
        } else {
            const int group = (i - strip.slices_across) / strip.slices_down;
            const int slice = (i - strip.slices_across) % strip.slices_down;
            prepare_slice(&across[i], passes.down, top + GROUP * group, target.height,
                          source_top + OCTET * first_octet(group) + SLICE * slice, 0);
        }
    }
    __syncthreads();

    for (int row = GROUP * warp; row < source_rows; row += GROUP * WARPS)
        pass_across<CHANNELS>(source, &strip, across, source_left, source_top + row, middle,
                              row / OCTET);
    __syncthreads();

    for (int group = warp; group < groups; group += WARPS)
        pass_down<CHANNELS>(target, &strip, down + (uniform ? 0 : group * strip.slices_down), left,
                            top + GROUP * group, middle, first_octet(group));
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
    const int most_groups = min_int(STRIP_ROWS / GROUP, squares / ENOUGH_BLOCKS);
    strip.groups = 1;
    while (strip.groups < most_groups && rows_for(strip.groups + 1) <= most_rows)
        strip.groups++;

    /* An odd multiple of 4 keeps neighbouring pairs of columns on different banks. */
    strip.octets = 4 * (divide_up(rows_for(strip.groups), SLICE) | 1);
    return strip;
}

/* More than the plain amount must be asked for, and cards differ in how much they have. */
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

bool launch_tensor_taps(const struct passes *passes, cudaStream_t stream)
{
    const struct image target = passes->target;
    const bool reflects_twice =
        taps_are_uniform(passes->across) && passes->across.count / 2 >= target.width;
    if (channels_have_alpha(target.channels) || reflects_twice)
        return false;

    const struct strip strip = plan_strip(passes);
    const size_t bytes = sizeof(uint4) * target.channels * PAIRS * strip.octets +
                         sizeof(struct slice_weights) * weight_slices(passes, &strip, strip.groups);
    const auto kernel = target.channels == 1 ? strip_kernel<1> : strip_kernel<3>;
    if (!allow_shared_bytes((const void *)kernel, bytes))
        return false;

    const dim3 grid = grid_of_tiles(target.width, target.height, GROUP, GROUP * strip.groups);
    kernel<<<grid, dim3(WARP, WARPS), bytes, stream>>>(*passes, strip);
    return true;
}
