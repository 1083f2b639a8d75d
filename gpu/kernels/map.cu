/* STEP_FILL and STEP_MAP. */
#include "gpu/kernels/runs.cuh"
#include "ops/pixel/map.h"

enum {
    TINY_PIXELS = 1 << 18,
    PATCH_SIDE = 16,
    MANY_BYTES = 4 << 20, /* From here on, a thread takes two runs of bytes. */
    TURN_TILE = 32,
    TURN_RUNS = TURN_TILE / RUN,
    TURN_THREADS = TURN_TILE * TURN_RUNS
};

KERNEL(RUN_THREADS) fill_kernel(CONSTANT struct step step, int lead)
{
    follow_previous_kernel();
    int x, y;
    if (!run_place(step.target, lead, RUN, &x, &y))
        return;
    uint32_t run[RUN];
    UNROLLED
    for (int i = 0; i < RUN; i++)
        run[i] = pixel_pack(pixel_of(step.fill));
    store_run(step.target, x, y, run);
}

void launch_fill(const struct step *step, struct gpu_stream *stream)
{
    launch_runs(fill_kernel, step, RUN, stream);
}

DEVICE int source_row(const struct step *step, int y)
{
    return step->map.turn.mirror_y ? step->source.height - 1 - y : y;
}

/* The run that mirroring brings to x, y, still in the source's order. */
DEVICE void load_mirrored(const struct step *step, int x, int y, uint32_t *run)
{
    const struct image source = step->source;
    load_run(source, step->map.turn.mirror_x ? source.width - RUN - x : x, source_row(step, y),
             run);
}

template <enum stage_kind KIND>
DEVICE void apply_stage(const struct map_stage *stage, uint32_t *run)
{
    UNROLLED
    for (int i = 0; i < RUN; i++)
        run[i] = pixel_pack(stage_apply(KIND, stage, pixel_unpack(run[i])));
}

DEVICE void apply_stages(const struct map *map, uint32_t *run)
{
#pragma unroll 1
    for (int s = 0; s < map->stage_count; s++) {
        const struct map_stage *stage = &map->stages[s];
        switch (stage->kind) {
        case STAGE_GRAY:
            apply_stage<STAGE_GRAY>(stage, run);
            break;
        case STAGE_TABLE:
            apply_stage<STAGE_TABLE>(stage, run);
            break;
        case STAGE_LUMA_TABLE:
            apply_stage<STAGE_LUMA_TABLE>(stage, run);
            break;
        case STAGE_MATRIX:
            apply_stage<STAGE_MATRIX>(stage, run);
            break;
        case STAGE_FLATTEN:
            apply_stage<STAGE_FLATTEN>(stage, run);
            break;
        case STAGE_TO_SRGB:
            apply_stage<STAGE_TO_SRGB>(stage, run);
            break;
        default:
            break;
        }
    }
}

template <bool MIRROR_X> KERNEL(RUN_THREADS, 4) map_kernel(CONSTANT struct step step, int lead)
{
    follow_previous_kernel();
    int x, y;
    if (!run_place(step.target, lead, RUN, &x, &y))
        return;
    uint32_t loaded[RUN], run[RUN];
    load_mirrored(&step, x, y, loaded);
    UNROLLED
    for (int i = 0; i < RUN; i++)
        run[i] = loaded[MIRROR_X ? RUN - 1 - i : i];
    apply_stages(&step.map, run);
    store_run<true>(step.target, x, y, run);
}

/* A thread for each pixel does more work than one for each run, but is faster on a tiny image. */
template <int SOURCE_CHANNELS>
KERNEL(PATCH_SIDE *PATCH_SIDE)
map_pixels_kernel(CONSTANT struct step step)
{
    follow_previous_kernel();
    const int x = tile_left(PATCH_SIDE) + (int)threadIdx.x,
              y = tile_top(PATCH_SIDE) + (int)threadIdx.y;
    if (x >= step.target.width || y >= step.target.height)
        return;
    struct pixel pixel = pixel_load(turn_locate(step.map.turn, step.source, x, y), SOURCE_CHANNELS);
#pragma unroll 1
    for (int s = 0; s < step.map.stage_count; s++)
        pixel = stage_apply(step.map.stages[s].kind, &step.map.stages[s], pixel);
    pixel_store(image_row(step.target, y) + x * step.target.channels, step.target.channels, pixel);
}

/* Both images are walked by rows, and the tile between them by columns. */
KERNEL(TURN_THREADS, 8) transpose_kernel(CONSTANT struct step step, int lead)
{
    __shared__ uint32_t tile[TURN_TILE][TURN_TILE + 1];
    follow_previous_kernel();
    const int left = tile_left(TURN_TILE) - lead;
    const int top = tile_top(TURN_TILE);
    const int along = (int)threadIdx.x * RUN;
    const int line = (int)threadIdx.y;
    uint32_t run[RUN];

    if (left + line >= 0 && left + line < step.source.height) {
        load_mirrored(&step, top + along, left + line, run);
        UNROLLED
        for (int i = 0; i < RUN; i++)
            tile[line][along + (step.map.turn.mirror_x ? RUN - 1 - i : i)] = run[i];
    }
    __syncthreads();

    if (left + along >= step.target.width || top + line >= step.target.height)
        return;
    UNROLLED
    for (int i = 0; i < RUN; i++)
        run[i] = tile[along + i][line];
    apply_stages(&step.map, run);
    store_run<true>(step.target, left + along, top + line, run);
}

/* The whole block calls this. Each thread takes one level through all the stages' tables. */
template <int ROWS> DEVICE void look_up_bytes(const struct map *map, uint32_t (*runs)[BYTE_RUN / 4])
{
    __shared__ uint8_t table[RUN_THREADS];
    int level = thread_in_block();
#pragma unroll 1
    for (int s = 0; s < map->stage_count; s++)
        level = map->stages[s].table[level];
    table[thread_in_block()] = (uint8_t)level;
    __syncthreads();

    UNROLLED
    for (int row = 0; row < ROWS; row++) {
        int samples[BYTE_RUN];
        UNROLLED
        for (int i = 0; i < BYTE_RUN; i++)
            samples[i] = table[byte_of(runs[row], i)];
        pack_words<BYTE_RUN / 4>(samples, runs[row]);
    }
}

template <int ROWS> KERNEL(RUN_THREADS) map_bytes_kernel(CONSTANT struct step step, int lead)
{
    follow_previous_kernel();
    int x, y;
    const bool inside = run_place(step.target, lead, BYTE_RUN, &x, &y, ROWS);
    const int rows = inside ? step.target.height - y : 0;
    uint32_t runs[ROWS][BYTE_RUN / 4] = {};
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (i < rows)
            load_words<BYTE_RUN / 4>(step.source, x, source_row(&step, y + i), runs[i]);
    if (step.map.stage_count > 0)
        look_up_bytes<ROWS>(&step.map, runs);
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (i < rows)
            store_words_within<BYTE_RUN / 4>(step.target, x, y + i, runs[i]);
}

/* True of copies, and of tables on an image without alpha. */
static bool treats_bytes_alike(const struct step *step)
{
    const int channels = step->source.channels;
    for (int s = 0; s < step->map.stage_count; s++)
        if (step->map.stages[s].kind != STAGE_TABLE || channels_have_alpha(channels))
            return false;
    return channels == step->target.channels && !step->map.turn.mirror_x &&
           !step->map.turn.transpose;
}

static void launch_bytes(const struct step *step, struct gpu_stream *stream)
{
    struct step bytes = *step;
    bytes.source = as_samples(step->source);
    bytes.target = as_samples(step->target);
    if (shape_bytes(image_shape(step->target)) < MANY_BYTES)
        launch_runs(map_bytes_kernel<1>, &bytes, BYTE_RUN, stream);
    else
        launch_runs(map_bytes_kernel<2>, &bytes, BYTE_RUN, stream, 2);
}

void launch_map(const struct step *step, struct gpu_stream *stream)
{
    const struct image target = step->target;
    if (treats_bytes_alike(step)) {
        launch_bytes(step, stream);
    } else if (shape_pixels(image_shape(target)) < TINY_PIXELS) {
        const auto kernel = FOR_CHANNELS(step->source.channels, map_pixels_kernel);
        const dim3 grid = grid_of_tiles(target.width, target.height, PATCH_SIDE, PATCH_SIDE);
        launch(kernel, {grid, dim3(PATCH_SIDE, PATCH_SIDE), 0, stream}, *step);
    } else if (step->map.turn.transpose) {
        const int lead = target_lead(target);
        const dim3 grid = grid_of_tiles(lead + target.width, target.height, TURN_TILE, TURN_TILE);
        launch(transpose_kernel, {grid, dim3(TURN_RUNS, TURN_TILE), 0, stream}, *step, lead);
    } else {
        launch_runs(step->map.turn.mirror_x ? map_kernel<true> : map_kernel<false>, step, RUN,
                    stream);
    }
}
