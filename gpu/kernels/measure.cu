/* STEP_LEVELS and STEP_BOUNDS. A block sums up many rows before it touches the global result. */
#include <cub/block/block_scan.cuh>

#include "gpu/kernels/runs.cuh"
#include "ops/pixel/measure.h"

enum {
    LEVELS = 256,
    MOST_BLOCKS = 512,
    RUNS_AT_ONCE = 4
};

struct histogram {
    uint32_t counts[HISTOGRAM_COPIES][LEVELS]; /* Several, as atomics on one address queue up. */
    uint32_t blocks_done;
};

static dim3 visiting_grid(struct image source)
{
    const int columns = divide_up(source.width, WARP * RUN);
    return dim3(columns,
                min_int(divide_up(source.height, RUN_ROWS), divide_up(MOST_BLOCKS, columns)));
}

/* Calls visit(x, y, run) for the thread's share of the source. A run may pass the right side. */
template <int CHANNELS, typename Visit> DEVICE void visit_runs(struct image source, Visit visit)
{
    const int x = tile_left(WARP * RUN) + (int)threadIdx.x * RUN;
    if (x >= source.width)
        return;
    const int spacing = (int)gridDim.y * RUN_ROWS;
    for (int y = tile_top(RUN_ROWS) + (int)threadIdx.y; y < source.height;
         y += RUNS_AT_ONCE * spacing) {
        uint32_t runs[RUNS_AT_ONCE][RUN];
        UNROLLED
        for (int i = 0; i < RUNS_AT_ONCE; i++)
            load_run_as<CHANNELS>(source, x, min_int(y + i * spacing, source.height - 1), runs[i]);
        UNROLLED
        for (int i = 0; i < RUNS_AT_ONCE; i++)
            if (y + i * spacing < source.height)
                visit(x, y + i * spacing, runs[i]);
    }
}

/* The whole block calls this, each thread for its own level. It returns the level's entry. */
DEVICE uint8_t table_entry(struct levels levels, int level, uint64_t count)
{
    typedef cub::BlockScan<struct tally, WARP, cub::BLOCK_SCAN_WARP_SCANS, RUN_ROWS> scan;
    __shared__ typename scan::TempStorage storage;
    __shared__ unsigned long long best;
    __shared__ int threshold;
    if (level == 0) {
        best = 0;
        threshold = LEVELS;
    }

    const auto add = [](struct tally a, struct tally b) {
        return tally{a.count + b.count, a.luma_sum + b.luma_sum};
    };
    struct tally up_to, all;
    scan(storage).InclusiveScan(tally{count, count * level}, up_to, add, all);
    __syncthreads();

    if (levels.kind == LEVELS_STRETCH) {
        const int low = __syncthreads_count(up_to.count <= levels_low_rank(&levels, all.count));
        const int high = __syncthreads_count(up_to.count <= levels_high_rank(&levels, all.count));
        return stretch_level(level, low, high);
    }
    if (levels.kind == LEVELS_EQUALIZE) {
        if (count > 0 && up_to.count == count)
            best = count;
        __syncthreads();
        return equalize_level(level, up_to.count, best, all.count);
    }

    /* No score is negative, so comparing their bits as integers puts them in order. */
    const unsigned long long score = __double_as_longlong(otsu_score(up_to, all));
    atomicMax(&best, score);
    __syncthreads();
    if (score == best)
        atomicMin(&threshold, level);
    __syncthreads();
    return level > threshold ? 255 : 0;
}

/* Each block adds its histogram to the global one. The last to finish makes the table. */
template <int CHANNELS, bool BY_SAMPLE = false>
KERNEL(RUN_THREADS)
levels_kernel(struct image source, struct levels levels, struct histogram *histogram)
{
    __shared__ uint32_t counts[LEVELS];
    follow_previous_kernel();
    const int level = thread_in_block();
    counts[level] = 0;
    __syncthreads();

    visit_runs<CHANNELS>(source, [&](int x, int, const uint32_t *run) {
        UNROLLED
        for (int i = 0; i < RUN; i++) {
            const struct pixel pixel = pixel_unpack(run[i]);
            if (x + i < source.width && (CHANNELS % 2 || pixel.alpha != 0)) {
                atomicAdd(&counts[CHANNELS < 3 || BY_SAMPLE ? pixel.red : pixel_luma(pixel)], 1);
                if (BY_SAMPLE) {
                    atomicAdd(&counts[pixel.green], 1);
                    atomicAdd(&counts[pixel.blue], 1);
                }
            }
        }
    });
    __syncthreads();

    if (counts[level] > 0)
        atomicAdd(&histogram->counts[blockIdx.y % HISTOGRAM_COPIES][level], counts[level]);
    __threadfence();
    __syncthreads();
    const bool is_last =
        level == 0 && atomicAdd(&histogram->blocks_done, 1) == gridDim.x * gridDim.y - 1;
    if (!__syncthreads_or(is_last))
        return;
    __threadfence();
    uint64_t count = 0;
    UNROLLED
    for (int i = 0; i < HISTOGRAM_COPIES; i++)
        count += __ldcg(&histogram->counts[i][level]);
    levels.table[level] = table_entry(levels, level, count);
}

void launch_levels(const struct step *step, struct gpu_stream *stream)
{
    struct histogram *histogram = (struct histogram *)step->scratch;
    gpu_stream_clear(stream, histogram, sizeof *histogram);
    const int channels = step->source.channels;
    auto kernel = FOR_CHANNELS(channels, levels_kernel);
    if (step->levels.kind == LEVELS_STRETCH && channels >= 3)
        kernel = channels == 3 ? levels_kernel<3, true> : levels_kernel<4, true>;
    launch(kernel, {visiting_grid(step->source), dim3(WARP, RUN_ROWS), 0, stream}, step->source,
           step->levels, histogram);
}

DEVICE void extent_widen(struct extent *extent, struct extent other)
{
    atomicMax(&extent->left, other.left);
    atomicMax(&extent->top, other.top);
    atomicMax(&extent->right, other.right);
    atomicMax(&extent->bottom, other.bottom);
}

template <int CHANNELS> KERNEL(RUN_THREADS) bounds_kernel(struct image source, struct bounds bounds)
{
    __shared__ struct extent of_block;
    follow_previous_kernel();
    if (thread_in_block() == 0)
        of_block = {};
    __syncthreads();

    const struct pixel border = bounds_border(&bounds, source, CHANNELS);
    struct extent extent = {};
    visit_runs<CHANNELS>(source, [&](int x, int y, const uint32_t *run) {
        int content = 0;
        UNROLLED
        for (int i = 0; i < RUN; i++)
            content |= bounds_is_content(pixel_unpack(run[i]), border, bounds.threshold) << i;
        content &= (1 << min_int(source.width - x, RUN)) - 1;
        if (!content)
            return;
        extent.left = max_int(extent.left, source.width - (x + __ffs(content) - 1));
        extent.top = max_int(extent.top, source.height - y);
        extent.right = max_int(extent.right, x + 32 - __clz(content));
        extent.bottom = y + 1;
    });

    extent_widen(&of_block, extent);
    __syncthreads();
    if (thread_in_block() == 0)
        extent_widen(bounds.extent, of_block);
}

void launch_bounds(const struct step *step, struct gpu_stream *stream)
{
    gpu_stream_clear(stream, step->bounds.extent, sizeof(struct extent));
    const auto kernel = FOR_CHANNELS(step->source.channels, bounds_kernel);
    launch(kernel, {visiting_grid(step->source), dim3(WARP, RUN_ROWS), 0, stream}, step->source,
           step->bounds);
}
