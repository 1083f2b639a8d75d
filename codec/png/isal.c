#include "codec/png/isal.h"

#include <isa-l/igzip_lib.h>

#include "codec/coder.h"
#include "codec/png/chunks.h"
#include "codec/png/header.h"
#include "codec/png/palette.h"
#include "codec/png/unfilter.h"

enum {
    BATCH_BYTES = 256 << 10, /* Inflated at a time, and unfiltered while still in the cache. */
    /* Offered to the inflater at a time, because empty blocks can keep it busy without output. */
    SLICE_BYTES = 128 << 10
};

/* The pixels that one pass over the image holds. */
struct pass {
    int left, top, across, down;
};

struct decompressor {
    struct inflate_state inflater;
    const struct deadline *deadline;
    struct bytes rest;  /* The chunks after the current one. */
    struct bytes unfed; /* What is left of the current one. */
    /*
     * A limit on IDAT chunks. ISA-L copies its window after each, so a file of many tiny ones is
     * left to libpng.
     */
    size_t chunks_left;
    struct png_layout layout;
    bool wide;
    struct image image;
    uint32_t color_key;
    struct lookup lookup; /* If is_looked_up(). */
    uint8_t *coded, *spare_row, *rows[PNG_BAND + 1];
};

static bool is_looked_up(const struct decompressor *decoder)
{
    const struct png_layout layout = decoder->layout;
    return layout.color_type == PNG_PALETTE || layout.depth < 8 ||
           (layout.color_type == PNG_GRAY && layout.depth == 8 && decoder->image.channels == 2);
}

static bool read_palette(struct bytes file, struct decompressor *decoder)
{
    struct rgba palette[256];
    if (!png_read_palette(file, palette))
        return false;
    lookup_init(&decoder->lookup, palette, decoder->layout.depth, decoder->image.channels);
    return true;
}

VECTORIZED static void add_alpha(uint8_t *restrict to, const uint8_t *restrict from, size_t width,
                                 uint32_t key)
{
    for (size_t x = 0; x < width; x++, from += 3, to += 4) {
        for (size_t c = 0; c < 3; c++)
            to[c] = from[c];
        to[3] = (uint32_t)(from[0] | from[1] << 8 | from[2] << 16) == key ? 0 : 255;
    }
}

static void convert_row(const struct decompressor *decoder, uint8_t *to, const uint8_t *from,
                        int width)
{
    const size_t samples = (size_t)width * (size_t)decoder->layout.samples;
    if (is_looked_up(decoder))
        row_look_up(&decoder->lookup, to, from, width);
    else if (decoder->wide)
        row_from_big_endian((uint16_t *)to, from, samples);
    else if (decoder->layout.depth == 16)
        row_round(to, from, samples, true);
    else if (decoder->image.channels > decoder->layout.samples)
        add_alpha(to, from, (size_t)width, decoder->color_key);
    else
        memcpy(to, from, samples);
}

static void deliver_row(const struct decompressor *decoder, struct pass pass, int y,
                        const uint8_t *from, int width)
{
    const size_t size = (size_t)decoder->image.channels;
    uint8_t *row = image_row(decoder->image, pass.top + y * pass.down);
    convert_row(decoder, pass.across == 1 ? row : decoder->spare_row, from, width);
    if (pass.across > 1)
        row_spread(row + (size_t)pass.left * size, pass.across * (ptrdiff_t)size,
                   decoder->spare_row, size, width);
}

/* The chunks' own checksums make that of the zlib stream needless. */
static bool take_next_chunk(struct decompressor *decoder)
{
    struct chunk chunk;
    do {
        if (!chunk_next(&decoder->rest, &chunk))
            return false;
    } while (!chunk_is(chunk, "IDAT"));
    decoder->unfed = chunk.content;
    return chunk_is_sound(chunk) && decoder->chunks_left-- > 0;
}

static bool in_time(const struct decompressor *decoder)
{
    return deadline_allows(decoder->deadline, &(struct error){0});
}

static bool feed(struct decompressor *decoder)
{
    if (decoder->unfed.size == 0 && !take_next_chunk(decoder))
        return false;
    decoder->inflater.next_in = (uint8_t *)decoder->unfed.data;
    decoder->inflater.avail_in = (uint32_t)bytes_take(&decoder->unfed, NULL, SLICE_BYTES);
    return in_time(decoder);
}

static bool skip_zlib_header(struct inflate_state *inflater)
{
    const uint8_t *header = inflater->next_in;
    if (inflater->avail_in < 2 || (header[0] & 15) != 8 || header[1] & 32)
        return false;
    inflater->next_in += 2;
    inflater->avail_in -= 2;
    return true;
}

static bool inflate_exactly(struct decompressor *decoder, uint8_t *to, size_t size)
{
    struct inflate_state *inflater = &decoder->inflater;
    inflater->next_out = to;
    inflater->avail_out = (uint32_t)size;
    do {
        if (isal_inflate(inflater) != ISAL_DECOMP_OK)
            return false;
    } while (inflater->avail_out > 0 && inflater->avail_in == 0 && feed(decoder));
    return inflater->avail_out == 0;
}

static size_t stored_size(struct png_layout layout, int width)
{
    return align_up((size_t)width * (size_t)(layout.samples * layout.depth), 8) / 8;
}

/* `coded` holds the pass's rows from `top` to `bottom`, and has room for a whole last band. */
static bool unfilter_rows(struct decompressor *decoder, struct pass pass, int width, int top,
                          int bottom)
{
    const ptrdiff_t size = (ptrdiff_t)stored_size(decoder->layout, width);
    uint8_t *coded = decoder->coded, **rows = decoder->rows;
    for (int y = top; y < bottom; y += PNG_BAND, coded += PNG_BAND * (1 + size)) {
        const int count = min_int(PNG_BAND, bottom - y);
        for (int i = count; i < PNG_BAND; i++)
            coded[i * (1 + size)] = PNG_FILTER_NONE;
        if (!png_unfilter(coded, rows, size, (ptrdiff_t)stored_size(decoder->layout, 1)))
            return false;
        for (int i = 0; i < count; i++)
            deliver_row(decoder, pass, y + i, rows[i + 1], width);
        uint8_t *last = rows[PNG_BAND];
        rows[PNG_BAND] = rows[0];
        rows[0] = last;
    }
    return true;
}

static bool decode_pass(struct decompressor *decoder, struct pass pass, int batch)
{
    const int width = divide_up(max_int(decoder->image.width - pass.left, 0), pass.across);
    const int height = divide_up(max_int(decoder->image.height - pass.top, 0), pass.down);
    const size_t size = stored_size(decoder->layout, width);
    memset(decoder->rows[0], 0, size);
    for (int top = 0; width > 0 && top < height; top += batch) {
        const int bottom = min_int(top + batch, height);
        if (!in_time(decoder) ||
            !inflate_exactly(decoder, decoder->coded, (1 + size) * (size_t)(bottom - top)) ||
            !unfilter_rows(decoder, pass, width, top, bottom))
            return false;
    }
    return true;
}

static bool decode(struct decompressor *decoder, struct pool *pool)
{
    static const struct pass adam7[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                        {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    const struct image image = decoder->image;
    const size_t stride = 1 + stored_size(decoder->layout, image.width);
    const size_t padded = stride + 2 * PNG_MARGIN;
    const size_t batch =
        align_up(min_size(BATCH_BYTES / stride + 1, (size_t)image.height), PNG_BAND);
    struct error ignored;
    decoder->coded = pool_alloc(pool, batch * stride + PNG_MARGIN, &ignored);
    decoder->spare_row = pool_alloc_raw(pool, shape_stride(image_shape(image)), &ignored);
    uint8_t *scratch = pool_alloc(pool, (PNG_BAND + 1) * padded, &ignored);
    isal_inflate_init(&decoder->inflater);
    if (!decoder->coded || !decoder->spare_row || !scratch || !feed(decoder) ||
        !skip_zlib_header(&decoder->inflater))
        return false;
    for (size_t i = 0; i <= PNG_BAND; i++)
        decoder->rows[i] = scratch + i * padded + PNG_MARGIN;

    if (!decoder->layout.interlaced)
        return decode_pass(decoder, (struct pass){0, 0, 1, 1}, (int)batch);
    for (size_t i = 0; i < COUNT_OF(adam7); i++)
        if (!decode_pass(decoder, adam7[i], (int)batch))
            return false;
    return true;
}

/* A colour key on 16-bit samples is rare enough to be left to libpng. */
static bool is_supported(struct png_layout layout, struct page page)
{
    return layout.depth < 16 || layout.samples == page.frame.shape.channels;
}

bool png_decode_sound(struct bytes file, struct page page, struct image image,
                      const struct deadline *deadline)
{
    struct decompressor decoder; /* Not zeroed: the inflater is large, and sets itself up. */
    decoder.rest = bytes_from(file, PNG_OPENING_BYTES);
    decoder.unfed = (struct bytes){0};
    decoder.deadline = deadline;
    decoder.chunks_left = 16 + file.size / 256;
    decoder.layout = png_layout_of(file);
    decoder.wide = page.flags & PAGE_WIDE;
    decoder.image = image;
    decoder.color_key = png_color_key(file);
    if (!is_supported(decoder.layout, page) ||
        (is_looked_up(&decoder) && !read_palette(file, &decoder)))
        return false;

    struct pool pool = {0};
    const bool ok = decode(&decoder, &pool);
    pool_free(&pool);
    return ok;
}

static bool takes(const struct decoding *decoding, struct needs *needs)
{
    const struct header *header = decoding->picture->header;
    const struct png_layout layout = png_layout_of(decoding->picture->file);
    const size_t row = stored_size(layout, (int)layout.width);
    /* A batch that is rounded up to whole bands, a band of unfiltered rows, and a spare row. */
    needs->heap = min_size(BATCH_BYTES, row * layout.height) +
                  (2 * PNG_BAND + 2) * (row + 2 * PNG_MARGIN) +
                  shape_stride(page_storage(header->pages[0], NO_REDUCTION));
    needs->ms = megapixels(header->pixels) * 5;
    return !header->animated && is_supported(layout, header->pages[0]);
}

static enum verdict start(const struct decoding *decoding)
{
    const struct picture *picture = decoding->picture;
    return png_decode_sound(picture->file, picture->header->pages[0], decoding->frames[0],
                            decoding->deadline)
               ? VERDICT_DONE
               : VERDICT_DECLINED;
}

const struct decoder png_decoder = {.name = "isa-l", .takes = takes, .start = start};
