#include "tests/unit/jpeg_on_host.h"

#include <math.h>
#include <string.h>

#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/progressive.h"
#include "codec/reader.h"
#include "gpu/codec/jpeg/patch.h"
#include "gpu/codec/jpeg/piece.h"
#include "gpu/codec/jpeg/reconstruct.h"
#include "gpu/codec/jpeg/strip.h"

struct carried {
    uint32_t state;
    int block;
    struct predictors predictors;
};

/* Nothing may depend on what memory held before. */
static void *dirty_memory(struct pool *pool, size_t size)
{
    struct error error;
    return memset(pool_alloc_raw(pool, size, &error), 0xA5, size);
}

static void load_tile(struct tile *tile, const struct jpeg_decoding *decoding, int index)
{
    for (int thread = 0; thread < TILE_THREADS; thread++)
        tile_clear(tile, decoding, thread);
    for (int thread = 0, start = 0; thread < TILE_THREADS; thread++) {
        tile_load(tile, decoding, index, thread, start);
        tile_fill_lookups(tile, decoding->table_pairs, thread);
        start = clean_piece(decoding, piece_offset(index, thread), NULL, start);
    }
    for (int thread = 0; thread < TILE_THREADS; thread++)
        tile_fill_leaps(tile, decoding->table_pairs, thread);
}

static void read_tile(struct tile *tile, const struct jpeg_decoding *decoding, int index,
                      struct carried *carried)
{
    load_tile(tile, decoding, index);

    /* The kernel reads every piece from wrong states first, and that must be safe too. */
    for (int piece = 0; piece < TILE_PIECES; piece++)
        skim_piece(tile, decoding, piece, make_state(tile->starts[piece], 0, 0));

    tile->entries[0] = carried->state;
    int last_block = carried->block;
    for (int piece = 0; piece < TILE_PIECES; piece++) {
        skim_piece(tile, decoding, piece, tile->entries[piece]);
        last_block += tile->block_counts[piece];
    }
    for (int thread = 0; thread < TILE_THREADS; thread++)
        zero_coefficients(tile, decoding, carried->block, last_block, thread);

    for (int piece = 0; piece < TILE_PIECES; piece++) {
        const struct piece_reader reader = write_piece(tile, decoding, piece, carried->block);
        complete_dc(decoding, &reader, carried->predictors);
        carried->predictors = predictors_join(carried->predictors, piece_predictors(&reader));
        carried->block += tile->block_counts[piece];
    }
    carried->state = tile->entries[TILE_PIECES] - make_state(tile->starts[TILE_PIECES], 0, 0);
}

static void read_tiles(const struct jpeg_decoding *decoding, struct pool *pool)
{
    struct carried carried = {0};
    for (int index = 0; index < decoding->tiles; index++)
        read_tile(dirty_memory(pool, sizeof(struct tile)), decoding, index, &carried);
    check_totals(decoding, carried.block, carried.predictors);
}

static void read_progressive(const struct jpeg_decoding *decoding, const struct jpeg_scan *scan,
                             struct pool *pool)
{
    void *scratch = dirty_memory(pool, progressive_scratch_bytes(scan));
    struct spectrum spectrum;
    *decoding->rejected = !progressive_read(scan, scratch, INFINITY, &spectrum);
    const size_t blocks = (size_t)spectrum.grid.blocks;
    memcpy(decoding->dc, spectrum.dc, blocks * sizeof *spectrum.dc);
    memcpy(decoding->blocks, spectrum.blocks, blocks * sizeof *spectrum.blocks);
}

static bool decode(const struct jpeg_scan *scan, struct reduction reduction, void *pixels,
                   struct pool *pool)
{
    struct jpeg_decoding decoding;
    const size_t size = jpeg_decoding_init(&decoding, scan, reduction, NULL, NULL);
    if (size == 0)
        return false;
    jpeg_decoding_init(&decoding, scan, reduction, dirty_memory(pool, size), pixels);

    /* In allocations of their own, so that the sanitizer sees one byte too far. */
    const size_t blocks = (size_t)decoding.grid.blocks;
    decoding.data =
        memcpy(dirty_memory(pool, decoding.data_size), scan->data.data, decoding.data_size);
    decoding.dc = dirty_memory(pool, blocks * sizeof *decoding.dc);
    decoding.blocks = dirty_memory(pool, blocks * sizeof *decoding.blocks);
    int rejected = 0;
    decoding.rejected = &rejected;

    if (scan->progressive)
        read_progressive(&decoding, scan, pool);
    else
        read_tiles(&decoding, pool);

    const struct image image = decoding.image;
    for (int component = 0; component < image.channels; component++)
        for (int number = 0; number < plane_blocks(&decoding.planes[component]); number++)
            reconstruct_block(&decoding, component, number);
    for (int y = 0; image.channels == 3 && y < image.height; y += PATCH_SIDE)
        for (int x = 0; x < image.width; x += PATCH_SIDE)
            convert_patch(&decoding, x, y);
    return !rejected;
}

static bool agree(struct image ours, struct image theirs, bool exactly)
{
    const int row_size = ours.width * ours.channels;
    double squares = 0;
    for (int y = 0; y < ours.height; y++)
        for (int i = 0; i < row_size; i++)
            squares += pow(image_row(ours, y)[i] - image_row(theirs, y)[i], 2);

    /* In a handful of pixels, one rounding can count for more. */
    const double samples = fmax((double)row_size * ours.height, 64);
    return squares <= (exactly ? 0 : samples * 255 * 255 / 1e5);
}

static bool decode_with_libjpeg(struct picture picture, struct reduction reduction,
                                struct image image)
{
    struct header header = *picture.header;
    header.scan = NULL;
    picture.header = &header;
    return codec_decode(&picture, reduction, &image, NULL, &(struct warnings){0},
                        &(struct error){0});
}

static enum verdict judge(enum coder coder, const struct picture *picture,
                          struct reduction reduction, struct pool *pool)
{
    const struct shape shape = shape_reduced(picture->scan->shape, reduction);
    const size_t size = shape_stride(shape) * (size_t)shape.height;
    const struct image ours = image_at(dirty_memory(pool, size), shape);
    const struct image theirs = image_at(dirty_memory(pool, size), shape);
    if (coder == KERNELS ? !decode(picture->scan, reduction, ours.pixels, pool)
                         : !jpeg_avx2_decode(picture->scan, reduction.shrink, ours, INFINITY))
        return REJECTED;
    return decode_with_libjpeg(*picture, reduction, theirs) &&
                   agree(ours, theirs, coder == VECTORS || reduction.shrink == 1)
               ? DECODED
               : WRONG;
}

bool host_can_run(enum coder coder)
{
    return coder == KERNELS || jpeg_avx2_takes((struct shape){1000, 1000, 3});
}

enum verdict host_judge(enum coder coder, struct bytes file, struct reduction reduction,
                        uint64_t max_pixels)
{
    const struct decode_options options = {
        .accepted_formats = 1U << FORMAT_JPEG, .max_pixels = max_pixels, .deadline = INFINITY};
    struct pool pool = {0};
    struct picture picture;
    struct warnings warnings = {0};
    struct error error;
    const bool plain =
        codec_probe(file, &options, &pool, &picture, &warnings, &error) && picture.scan;
    const enum verdict verdict = plain ? judge(coder, &picture, reduction, &pool) : NOT_PLAIN;
    pool_free(&pool);
    return verdict;
}

/* Returns the bit at which the strip's stream ends, or -1 if it does not fit. */
static int code_strip(struct strip *strip, const struct jpeg_encoding *encoding, int index,
                      int position)
{
    struct coded_block blocks[STRIP_BLOCKS];
    for (int thread = 0; thread < STRIP_BLOCKS; thread++)
        strip_clear(strip, encoding, index, thread);
    for (int thread = 0; thread < STRIP_BLOCKS; thread++)
        strip_sample(strip, encoding, index, thread);
    for (int thread = 0; thread < STRIP_BLOCKS; thread++)
        blocks[thread] = transform_samples(strip, encoding, index, thread);
    for (int thread = 0; thread < STRIP_BLOCKS; thread++) {
        predict_dc(strip, encoding, thread, &blocks[thread]);
        if (put_block(&blocks[thread], NULL, position) > 32 * STREAM_WORDS)
            return -1;
        position = put_block(&blocks[thread], strip, position);
    }
    return position;
}

static bool encode(const struct jpeg_scan *scan, struct image image, struct buffer *out)
{
    struct jpeg_encoding encoding;
    jpeg_encoding_init(&encoding, scan, image, NULL);
    static struct strip dirty;
    struct strip *strip = memset(&dirty, 0xA5, sizeof dirty);
    struct error error;

    int end = 0;
    uint8_t last_bits = 0;
    for (int index = 0; index < encoding.strips; index++) {
        end = code_strip(strip, &encoding, index, end % 8);
        if (end < 0 || !buffer_reserve(out, 2 * sizeof strip->stream, &error))
            return false;
        const uint8_t earlier_bits = last_bits;
        last_bits = *stream_byte(strip->stream, end / 8);
        const int size = close_stream(strip, earlier_bits, end, index == encoding.strips - 1);
        for (int thread = 0; thread < STRIP_BLOCKS; thread++)
            out->size += (size_t)stuff_share(strip, size, thread, out->data + out->size);
    }
    return true;
}

bool host_encode(enum coder coder, const struct jpeg_scan *scan, struct image image,
                 struct buffer *out)
{
    if (coder == KERNELS)
        return encode(scan, image, out);
    struct pool pool = {0};
    const bool encoded = jpeg_avx2_encode(scan, image, &pool, out, &(struct error){0});
    pool_free(&pool);
    return encoded;
}
