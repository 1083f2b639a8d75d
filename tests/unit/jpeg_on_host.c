#include "tests/unit/jpeg_on_host.h"

#include <string.h>

#include "gpu/codec/jpeg/patch.h"
#include "gpu/codec/jpeg/piece.h"
#include "gpu/codec/jpeg/progressive/kernels.h"
#include "gpu/codec/jpeg/reconstruct.h"
#include "gpu/codec/jpeg/strip.h"
#include "tests/unit/blocks_on_host.h"

struct carried {
    uint32_t state;
    int block;
    struct predictors predictors;
};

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

void host_read_tiles(const struct jpeg_decoding *decoding)
{
    struct carried carried = {0};
    for (int index = 0; index < decoding->tiles; index++) {
        struct tile tile; /* Nothing may depend on what shared memory held before. */
        read_tile(memset(&tile, 0xA5, sizeof tile), decoding, index, &carried);
    }
    check_totals(decoding, carried.block, carried.predictors);
}

void host_read_first_scans(const struct progressive_decoding *job)
{
    FIRST_SCAN_KERNELS(RUN, job)
}

void host_refine(const struct progressive_decoding *job)
{
    REFINING_KERNELS(RUN, job)
}

void host_reconstruct(const struct jpeg_decoding *decoding)
{
    const struct image image = decoding->image;
    for (int component = 0; component < image.channels; component++)
        for (int number = 0; number < plane_blocks(&decoding->planes[component]); number++)
            reconstruct_block(decoding, component, number, decoding_is_reduced(decoding));
    for (int y = 0; image.channels == 3 && y < image.height; y += PATCH_SIDE)
        for (int x = 0; x < image.width; x += PATCH_SIDE)
            convert_patch(decoding, x, y);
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

bool host_write_strips(const struct jpeg_encoding *encoding, struct buffer *out)
{
    struct strip dirty;
    struct strip *strip = memset(&dirty, 0xA5, sizeof dirty);
    struct error error;

    int end = 0;
    uint8_t last_bits = 0;
    for (int index = 0; index < encoding->strips; index++) {
        end = code_strip(strip, encoding, index, end % 8);
        if (end < 0 || !buffer_reserve(out, 2 * sizeof strip->stream, &error))
            return false;
        const uint8_t earlier_bits = last_bits;
        last_bits = *stream_byte(strip->stream, end / 8);
        const int size = close_stream(strip, earlier_bits, end, index == encoding->strips - 1);
        for (int thread = 0; thread < STRIP_BLOCKS; thread++)
            out->size += (size_t)stuff_share(strip, size, thread, out->data + out->size);
    }
    return true;
}
