/*
 * The JPEG decoder's kernels. Huffman decoding follows Weissenberger and Schmidt (arXiv
 * 2111.09219): every piece is decoded from a guessed state, then again from the state in which the
 * piece before it ended, until no state changes. A prefix sum then gives each piece its first
 * block.
 */
#include "gpu/codec/jpeg/chain.cuh"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/codec/jpeg/patch.h"
#include "gpu/codec/jpeg/piece.h"
#include "gpu/codec/jpeg/reconstruct.h"
#include "gpu/kernels/launch.cuh"

enum {
    /*
     * Data that stays out of step for a whole tile must be mended one piece after another. After
     * this many such rounds in a file, libjpeg-turbo is the faster way.
     */
    MAX_SERIAL_ROUNDS = 512,
    BLOCK_THREADS = 128,
    PATCH_THREADS = 128,
};

/* The decoder's true state at the end of a tile. */
struct progress {
    uint32_t blocks;
    uint16_t state; /* Its position counts from the tile's end. */
    uint16_t serial_rounds;
};

template <typename To, typename From> static __device__ To same_bits(From from)
{
    static_assert(sizeof(To) == sizeof(From), "the types must be of one size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

struct join_predictors {
    __device__ predictors operator()(predictors earlier, predictors later) const
    {
        return predictors_join(earlier, later);
    }
};

typedef cub::BlockScan<predictors, TILE_THREADS, cub::BLOCK_SCAN_WARP_SCANS> predictor_scan;

static __device__ void mark_stale(struct tile *tile, int piece)
{
    tile->stale[atomicAdd(&tile->stale_count, 1) % TILE_THREADS] = (uint16_t)piece;
}

/*
 * Decodes again each piece whose entry state has changed, until none has, and returns the number of
 * rounds: at most one for each piece. Such pieces go to the first threads, so that the other warps
 * stay idle.
 */
static __device__ int synchronise(struct tile *tile, const struct jpeg_decoding *decoding,
                                  uint32_t *skimmed)
{
    for (int rounds = 0;; rounds++) {
        __syncthreads();
        const uint32_t mine = *skimmed + threadIdx.x;
        const uint32_t stale_count = tile->stale_count;
        const int piece = mine < stale_count ? tile->stale[mine % TILE_THREADS] : -1;
        const uint32_t entry = piece >= 0 ? tile->entries[piece] : 0;
        __syncthreads();

        if (stale_count == *skimmed)
            return rounds;
        *skimmed = stale_count;
        if (piece >= 0 && skim_piece(tile, decoding, piece, entry) && piece + 1 < TILE_PIECES)
            mark_stale(tile, piece + 1);
    }
}

static __device__ void enter_tile(struct tile *tile, uint32_t state)
{
    if (state != tile->entries[0]) {
        tile->entries[0] = state;
        mark_stale(tile, 0);
    }
}

static __device__ uint16_t exit_state(const struct tile *tile)
{
    return (uint16_t)(tile->entries[TILE_PIECES] - make_state(tile->starts[TILE_PIECES], 0, 0));
}

static __device__ void load_tile(struct tile *tile, const struct jpeg_decoding *decoding, int index)
{
    const int thread = (int)threadIdx.x;
    tile_clear(tile, decoding, thread);
    int size;
    const int start = sum_before<TILE_THREADS, int>(
        clean_piece(decoding, piece_offset(index, thread), NULL, 0), &size);
    tile_load(tile, decoding, index, thread, start);
    tile_fill_lookups(tile, decoding->table_pairs, thread);
    __syncthreads();
    tile_fill_leaps(tile, decoding->table_pairs, thread);

    tile->entries[thread] = make_state(8 * start, 0, 0);
    tile->block_counts[thread] = 0;
    tile->stale[thread] = (uint16_t)thread;
    if (thread == 0)
        tile->stale_count = TILE_PIECES;
}

/*
 * Finds each piece's true entry state, zeroes the coefficients that the tile will write, and
 * returns the first block of this thread's piece. The state at a tile's end hardly ever depends on
 * that at its start. So all tiles first work at once from their neighbour's likely end state, and
 * the serial pass through the tiles has only to confirm it.
 */
static __device__ int place_pieces(struct tile *tile, const struct jpeg_decoding *decoding,
                                   int index, int *blocks_at_end)
{
    __shared__ struct progress before;
    struct tile_link *link = &decoding->links[index];
    const bool leads = threadIdx.x == 0;
    uint32_t skimmed = 0;
    int first_block, blocks, rounds;

    /* One call of synchronise() serves the three stages, as its code is large. */
#pragma unroll 1
    for (int stage = 0; stage < 3; stage++) {
        if (leads && stage == 1) {
            publish(&link->likely_exit, exit_state(tile));
            if (index > 0)
                enter_tile(tile, (uint32_t)await(&link[-1].likely_exit));
        }
        if (leads && stage == 2) {
            before = same_bits<progress>(index > 0 ? await(&link[-1].progress) : 0);
            if (before.blocks < (uint32_t)decoding->grid.blocks) {
                if (before.serial_rounds < MAX_SERIAL_ROUNDS)
                    enter_tile(tile, before.state);
                else
                    *decoding->rejected = 1;
            }
        }
        rounds = synchronise(tile, decoding, &skimmed);
        if (stage == 1 || (stage == 2 && rounds > 0))
            first_block = sum_before<TILE_THREADS, int>(tile->block_counts[threadIdx.x], &blocks);
    }

    *blocks_at_end = min_int((int)before.blocks + blocks, decoding->grid.blocks);
    if (leads) {
        const struct progress after = {(uint32_t)*blocks_at_end, exit_state(tile),
                                       (uint16_t)(before.serial_rounds + rounds)};
        publish(&link->progress, same_bits<uint64_t>(after));
    }
    zero_coefficients(tile, decoding, (int)before.blocks, *blocks_at_end, (int)threadIdx.x);
    __syncthreads();
    return (int)before.blocks + first_block;
}

/*
 * A prefix sum across pieces and tiles: from this piece's sums of DC differences, to the DC
 * predictors at its start.
 */
static __device__ struct predictors chain_predictors(const struct jpeg_decoding *decoding,
                                                     int index, int blocks_at_end,
                                                     struct predictors own)
{
    __shared__ predictor_scan::TempStorage storage;
    __shared__ struct predictors before_tile;
    const struct predictors none = {};
    struct predictors before_piece, whole_tile;
    predictor_scan(storage).ExclusiveScan(own, before_piece, none, join_predictors(), whole_tile);

    if (threadIdx.x == 0) {
        struct tile_link *link = &decoding->links[index];
        before_tile = same_bits<predictors>(index > 0 ? await(&link[-1].predictors) : 0);
        const struct predictors after = predictors_join(before_tile, whole_tile);
        publish(&link->predictors, same_bits<uint64_t>(after));
        if (index == decoding->tiles - 1)
            check_totals(decoding, blocks_at_end, after);
    }
    __syncthreads();
    return predictors_join(before_tile, before_piece);
}

KERNEL(TILE_THREADS, 1024 / TILE_THREADS)
read_tiles(CONSTANT struct jpeg_decoding decoding)
{
    extern __shared__ uint4 shared_memory[];
    struct tile *tile = (struct tile *)shared_memory;
    follow_previous_kernel();
    const int index = take_number(decoding.next_tile);
    load_tile(tile, &decoding, index);

    int blocks_at_end;
    const int first_block = place_pieces(tile, &decoding, index, &blocks_at_end);
    struct piece_reader reader = {};
    if (threadIdx.x < TILE_PIECES)
        reader = write_piece(tile, &decoding, (int)threadIdx.x, first_block);
    complete_dc(&decoding, &reader,
                chain_predictors(&decoding, index, blocks_at_end, piece_predictors(&reader)));
}

template <bool reduced>
KERNEL(BLOCK_THREADS)
reconstruct_blocks(CONSTANT struct jpeg_decoding decoding)
{
    follow_previous_kernel();
    const int number = (int)(blockIdx.x * BLOCK_THREADS + threadIdx.x);
    if (number < plane_blocks(&decoding.planes[blockIdx.y]))
        reconstruct_block(&decoding, (int)blockIdx.y, number, reduced);
}

KERNEL(PATCH_THREADS)
convert_patches(CONSTANT struct jpeg_decoding decoding)
{
    follow_previous_kernel();
    const int x = (int)(blockIdx.x * blockDim.x + threadIdx.x) * PATCH_SIDE;
    const int y = (int)(blockIdx.y * blockDim.y + threadIdx.y) * PATCH_SIDE;
    if (x < decoding.image.width && y < decoding.image.height)
        convert_patch(&decoding, x, y);
}

cudaError_t prepare_decoder(void)
{
    return cudaFuncSetAttribute(read_tiles, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                sizeof(struct tile));
}

void launch_tile_reader(const struct jpeg_decoding *decoding, struct gpu_stream *stream)
{
    const size_t tile_size =
        offsetof(struct tile, lookups) + sizeof tile::lookups[0] * (size_t)decoding->table_pairs;
    launch(read_tiles, {dim3(decoding->tiles), dim3(TILE_THREADS), tile_size, stream}, *decoding);
}

void launch_reconstruction(const struct jpeg_decoding *decoding, struct gpu_stream *stream)
{
    const struct image image = decoding->image;
    const dim3 planes(divide_up(plane_blocks(&decoding->planes[0]), BLOCK_THREADS), image.channels);
    const auto reconstruct =
        decoding_is_reduced(decoding) ? reconstruct_blocks<true> : reconstruct_blocks<false>;
    launch(reconstruct, {planes, dim3(BLOCK_THREADS), 0, stream}, *decoding);

    if (image.channels == 3) {
        const dim3 threads(32, PATCH_THREADS / 32);
        const dim3 patches(divide_up(image.width, threads.x * PATCH_SIDE),
                           divide_up(image.height, threads.y * PATCH_SIDE));
        launch(convert_patches, {patches, threads, 0, stream}, *decoding);
    }
}
