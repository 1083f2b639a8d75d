#include "gpu/codec/png/decode/decoding.h"

#include "codec/png/chunks.h"
#include "codec/png/header.h"
#include "codec/png/palette.h"
#include "image/layout.h"

enum {
    MAX_STREAM_BYTES = 250 << 20, /* Positions in bits must fit an int. */
    /* The scratch memory is three times as much, and must leave room on the card for the rest. */
    MAX_INFLATED_BYTES = 400 << 20,
    /* A byte may have to be traced through all sections before it. */
    MAX_SECTIONS = 64,
    /* The kernels give up once they have spent about what the host needs for a plain picture. */
    LEAST_EFFORT = 1000,
    BYTES_PER_EFFORT = 2000,
};

static size_t inflated_size(struct png_layout layout)
{
    return (1 + (size_t)layout.width * (size_t)layout.samples) * layout.height;
}

static bool is_readable(struct bytes file, struct shape shape)
{
    /* IHDR ends with the methods of compression, filtering and interlacing. */
    const struct png_layout layout = png_layout_of(file);
    return layout.depth == 8 && shape.sample == SAMPLE_8 &&
           bytes_match(file, PNG_OPENING_BYTES - 7, LITERAL("\0\0\0")) &&
           shape.width <= MAX_BLOCK_THREADS * 4 * COLUMN_WORDS && shape.height <= MAX_SUMMED_ROWS &&
           inflated_size(layout) <= MAX_INFLATED_BYTES &&
           (layout.color_type != PNG_PALETTE || chunk_before_pixels(file, "PLTE").size > 0);
}

static bool has_zlib_header(const struct png_stream *stream)
{
    uint8_t header[ZLIB_HEADER_BYTES] = {0};
    size_t taken = 0;
    struct bytes rest = stream->chunks;
    for (struct chunk chunk; taken < sizeof header && chunk_next(&rest, &chunk);)
        taken += bytes_take(&chunk.content, header + taken, sizeof header - taken);
    /* Deflate, a window of at most 32 KiB, no preset dictionary, and a check of its own. */
    return (load_be16(header) & 0x8F20) == 0x0800 && load_be16(header) % 31 == 0;
}

bool png_stream_find(struct bytes file, struct shape shape, struct png_stream *stream)
{
    *stream = (struct png_stream){0};
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (!chunk_is(chunk, "IDAT") && stream->chunk_count > 0)
            break;
        if (!chunk_is(chunk, "IDAT"))
            continue;
        if (stream->chunk_count++ == 0)
            stream->chunks.data = chunk.type - 4;
        stream->chunks.size += PNG_CHUNK_OVERHEAD + chunk.content.size;
        stream->size += (uint32_t)chunk.content.size;
        if (!chunk.whole || stream->chunks.size > MAX_STREAM_BYTES)
            return false;
    }
    return stream->size > ZLIB_HEADER_BYTES + ADLER_BYTES && has_zlib_header(stream) &&
           is_readable(file, shape);
}

void png_stream_list(const struct png_stream *stream, uint32_t *starts)
{
    struct bytes rest = stream->chunks;
    starts[0] = 0;
    for (struct chunk chunk; chunk_next(&rest, &chunk); starts++)
        starts[1] = starts[0] + (uint32_t)chunk.content.size;
}

static void read_colors(struct png_decoding *decoding, struct bytes file)
{
    const int channels = decoding->image.channels;
    decoding->color_key = png_color_key(file);
    decoding->looked_up = decoding->samples == 1 && channels > 1;
    struct rgba palette[256];
    if (!decoding->looked_up || !png_read_palette(file, palette))
        return;
    for (size_t i = 0; i < COUNT_OF(palette); i++) {
        uint8_t pixel[4] = {0};
        memcpy(pixel, &palette[i], (size_t)channels);
        if (channels == 2)
            pixel[1] = palette[i].alpha;
        decoding->palette[i] = load_le32(pixel);
    }
}

size_t png_decoding_init(struct png_decoding *decoding, struct bytes file,
                         const struct png_stream *stream, struct image image, void *scratch)
{
    const struct png_layout stored = png_layout_of(file);
    const size_t size = inflated_size(stored);
    *decoding = (struct png_decoding){
        .chunk_count = stream->chunk_count,
        .stream_size = stream->size,
        .tiles = divide_up((int)stream->size - ADLER_BYTES, TILE_BITS / 8),
        .inflated_size = (uint32_t)size,
        .section_shift =
            bit_length((uint32_t)max_size((size - 1) / MAX_SECTIONS, WINDOW_BYTES - 1)),
        .most_effort = LEAST_EFFORT + (uint32_t)(size / BYTES_PER_EFFORT),
        .samples = stored.samples,
        .image = image,
    };
    decoding->sections = (int)((size - 1) >> decoding->section_shift) + 1;
    read_colors(decoding, file);

    const size_t tiles = (size_t)decoding->tiles;
    struct layout layout = {.base = scratch};
    decoding->progress = layout_add(&layout, sizeof *decoding->progress);
    decoding->cells = layout_add(&layout, align_up(size, BATCH_CELLS) * sizeof *decoding->cells);
    decoding->zeroed_size = layout.size;

    decoding->chunks = layout_add(&layout, stream->chunks.size);
    decoding->chunk_starts = layout_add(&layout, chunk_starts_size(decoding));
    decoding->stream = layout_add(&layout, (tiles * TILE_WORDS + MARGIN_WORDS) * sizeof(uint32_t));
    decoding->findings = layout_add(&layout, tiles * sizeof *decoding->findings);
    decoding->last_headers = layout_add(&layout, tiles * sizeof *decoding->last_headers);
    decoding->surveys = layout_add(&layout, tiles * sizeof *decoding->surveys);
    decoding->runs = layout_add(&layout, tiles * MAX_TILE_RUNS * sizeof *decoding->runs);
    decoding->filters = layout_add(&layout, (size_t)image.height);
    decoding->planes = layout_image(&layout, (struct shape){.width = image.width,
                                                            .height = image.height * stored.samples,
                                                            .channels = 1});
    return layout.size;
}
