#include "tests/unit/jpeg_on_host.h"

#include <glib.h>
#include <string.h>

#include "gpu/jpeg/patch.h"
#include "gpu/jpeg/piece.h"
#include "gpu/jpeg/progressive.h"
#include "gpu/jpeg/reconstruct.h"
#include "gpu/jpeg/strip.h"

struct carried {
    uint32_t state;
    int block;
    struct predictors predictors;
};

/* Nothing may depend on what memory held before. */
static void *dirty_memory(size_t size)
{
    return memset(g_malloc(size), 0xA5, size);
}

static void load_tile(struct tile *tile, const struct decoding *decoding, int index)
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

static void read_tile(const struct decoding *decoding, int index, struct carried *carried)
{
    g_autofree struct tile *tile = dirty_memory(sizeof *tile);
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
        const struct reader reader = write_piece(tile, decoding, piece, carried->block);
        complete_dc(decoding, &reader, carried->predictors);
        carried->predictors = predictors_join(carried->predictors, piece_predictors(&reader));
        carried->block += tile->block_counts[piece];
    }
    carried->state = tile->entries[TILE_PIECES] - make_state(tile->starts[TILE_PIECES], 0, 0);
}

static void read_tiles(const struct decoding *decoding)
{
    struct carried carried = {0};
    for (int index = 0; index < decoding->tiles; index++)
        read_tile(decoding, index, &carried);
    check_totals(decoding, carried.block, carried.predictors);
}

static void read_progressive(const struct decoding *decoding, const struct jpeg_scan *scan)
{
    g_autofree void *scratch = dirty_memory(progressive_scratch_bytes(scan));
    struct spectrum spectrum;
    *decoding->rejected = !progressive_read(scan, scratch, &spectrum);
    const size_t blocks = (size_t)spectrum.grid.blocks;
    memcpy(decoding->dc, spectrum.dc, blocks * sizeof *spectrum.dc);
    memcpy(decoding->blocks, spectrum.blocks, blocks * sizeof *spectrum.blocks);
}

bool host_decode(const struct jpeg_scan *scan, struct reduction reduction, void *pixels)
{
    struct decoding decoding;
    const size_t size = decoding_init(&decoding, scan, reduction, NULL, NULL);
    if (size == 0)
        return false;
    g_autofree void *scratch = dirty_memory(size);
    decoding_init(&decoding, scan, reduction, scratch, pixels);

    /* In allocations of their own, so that the sanitizer sees one byte too far. */
    const size_t blocks = (size_t)decoding.grid.blocks;
    g_autofree void *data = decoding.data = g_memdup2(scan->data.data, decoding.data_size);
    g_autofree void *dc = decoding.dc = dirty_memory(blocks * sizeof(uint32_t));
    g_autofree void *coefficients = decoding.blocks = dirty_memory(blocks * sizeof(struct block));
    int rejected = 0;
    decoding.rejected = &rejected;

    if (scan->progressive)
        read_progressive(&decoding, scan);
    else
        read_tiles(&decoding);

    const struct image image = decoding.image;
    for (int component = 0; component < image.channels; component++)
        for (int number = 0; number < plane_blocks(&decoding.planes[component]); number++)
            reconstruct_block(&decoding, component, number);
    for (int y = 0; image.channels == 3 && y < image.height; y += PATCH_SIDE)
        for (int x = 0; x < image.width; x += PATCH_SIDE)
            convert_patch(&decoding, x, y);
    return !rejected;
}

/* Returns the bit at which the strip's stream ends, or -1 if it does not fit. */
static int code_strip(struct strip *strip, const struct encoding *encoding, int index, int position)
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
        position = put_block(&blocks[thread], strip->stream, position);
    }
    return position;
}

bool host_encode(const struct jpeg_scan *scan, struct image image, struct buffer *out)
{
    struct encoding encoding;
    encoding_init(&encoding, scan, image, NULL);
    g_autofree struct strip *strip = dirty_memory(sizeof *strip);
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
